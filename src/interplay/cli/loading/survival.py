"""The columns of a file that say which rows of a survival response are censored."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from interplay.cli.output import MessageLog
from interplay.cli.reading.data_file import DataFile
from interplay.cli.spelling import as_number, folded, matching_label, respelled
from interplay.errors import unknown


def event_column(text: str | None, data: DataFile) -> tuple[str | None, str | None]:
    """The column of --event COLUMN[=VALUE], and the value that marks an event if one is given."""
    if text is None:
        return None, None
    if respelled(text, data.names) is not None or "=" not in text:
        return data.find("--event", text), None
    name, _, mark = text.rpartition("=")
    return data.find("--event", name), mark


def event_flags(data: DataFile, name: str, mark: str | None, rows: pd.Index) -> pd.Series:
    column = data.column(name)[rows]
    if column.isna().any():
        raise data.refusal(
            name, column.isna().idxmax(), "", "does not say whether the event came. Fill it in"
        )
    values = column.unique().tolist()
    if mark is not None:
        if (label := matching_label(mark, values)) is None:
            raise unknown("--event", mark, f"a value of {name!r}", values)
        return (column == label).astype(bool)
    flags = {value: {"no": 0.0, "yes": 1.0}.get(folded(value), as_number(str(value))) for value in values}
    for value in (value for value in values if flags[value] not in (0, 1)):
        problem = f"is neither 0 nor 1. Say which value marks an event: --event {f'{name}=VALUE'!r}"
        raise data.refusal(name, (column == value).idxmax(), value, problem)
    return column.astype(object).map(flags) == 1


def upper_bounds(data: DataFile, name: str, lower: pd.Series) -> pd.Series:
    """The latest time of each event. An empty cell, or CatBoost's -1, stands for no bound."""
    given = data.numbers(name)[lower.index]
    upper = pd.to_numeric(given.astype(object), errors="coerce").astype(float)
    upper = upper.mask(given.isna() | (upper == -1), np.inf)
    if (is_bad := ~(upper >= lower)).any():
        row = is_bad.idxmax()
        raise data.refusal(name, row, str(given[row]), "is not a time at or after that in --response")
    return upper


def check_uncensored(
    times: pd.Series, offered: Sequence[str], taken: Sequence[str], data: DataFile, log: MessageLog
) -> None:
    """Times without a sign say that no row is censored. Refuse them if a spare column may say otherwise."""
    if (times < 0).any():
        return
    if times.isin((0, 1)).all():
        raise ValueError(
            f"{times.name!r} holds only 0 and 1. Pass it as --event, and the times as --response."
        )
    spare = [name for name in offered if respelled(name, taken) is None] if len(offered) > len(taken) else []
    for name in spare:
        if _has_few_values(data, name):
            raise ValueError(
                f"No time in {times.name!r} is negative, so no row would count as censored. If {name!r} marks "
                f"the events, pass --event {name!r}. If no row is censored, pass --drop {name!r}."
            )
    log.add(f"No time in {times.name!r} is negative and there is no --event, so no row counts as censored.")


def _has_few_values(data: DataFile, name: str) -> bool:
    """Whether a column could be a status: event, censored, and perhaps a competing event."""
    with suppress(ValueError):  # a column that nobody asked for need not be readable
        return data.column(name).nunique() in (2, 3)
    return False
