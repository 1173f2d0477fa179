"""The observed response, in the form that the model's task gives it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table
from interplay.errors import keyword, listing
from interplay.models import Model
from interplay.models.model import sample_rows

_ROWS_TRIED = 500
_SURVIVAL_FORMS = (
    "Give y as a structured array or two columns of event (True or 1) and time, as two columns that bound "
    "the time, or as times that are negative where censored."
)


def check_response(y: Sequence[Column], model: Model) -> None:
    for column in y:
        if column.missing.any():
            raise ValueError(
                f"y is missing in {column.missing.sum()} rows (the first is row {np.argmax(column.missing)}). "
                "Drop those rows from X and y, or leave y out."
            )
    if len(y) == 1 and model.is_classifier:
        class_numbers(y[0], model.targets)


def drop_presumed_task(y: Sequence[Column], model: Model, table: Table) -> None:
    """Stop taking a model for a regression if y holds two classes and the model's outputs look like log-odds."""
    if not model.task.is_presumed or len(y) != 1 or model.head.n_raw != 1 or model.head.classifies:
        return
    if set(y[0].levels[:3].tolist()) != {0, 1}:
        return
    rows = np.unique(sample_rows(table, _ROWS_TRIED))
    # A regression on 0 and 1 overshoots a little, but seldom by half.
    if (np.abs(model.raw(table.build(rows)) - 0.5) > 1).mean() > 0.05:
        model.task = replace(model.task, name=None, quantity="raw score")


def class_numbers(column: Column, classes: tuple[Any, ...]) -> np.ndarray:
    place = {label: number for number, label in enumerate(classes)}
    strangers = [level for level in column.levels.tolist() if level not in place]
    if strangers:
        raise ValueError(
            f"y holds {listing(strangers)}, but the model's classes are {listing(classes)}. "
            "Give y in the labels that the model was fitted on, or list its labels as classes."
        )
    return np.array([place[level] for level in column.levels.tolist()])[column.codes]


def observed(y: Sequence[Column], model: Model, targets: Sequence[Any]) -> np.ndarray:
    """The response for each target, or for a class whether the row has it: (rows, targets)."""
    wanted = [model.targets.index(target) for target in targets]
    if len(y) == 1 and model.classes is not None:
        return (class_numbers(y[0], model.classes)[:, None] == wanted).astype(np.float64)
    if len(y) == 1 and model.targets == model.task.quantiles:
        y = [y[0]] * len(model.targets)
    if len(y) != len(model.targets):
        raise ValueError(
            f"{keyword('y')} has {len(y)} columns but the model gives {len(model.targets)} outputs. Give a "
            f"column for each output, leave out {keyword('y')}, or say what the outputs are with "
            f"{keyword('task')}, {keyword('classes')} or {keyword('quantiles')}."
        )
    by_name = {column.name: column for column in y}
    columns = [by_name[target] for target in model.targets] if set(by_name) == set(model.targets) else y
    for column in columns:
        if column.values.dtype.kind not in "fiub" or not np.isfinite(column.floats()).all():
            raise ValueError(
                "y must hold finite numbers to compare with this model's predictions, "
                f"not {listing(column.levels.tolist())}. For class labels, list them as classes."
            )
    return np.column_stack([columns[place].floats() for place in wanted])


def event_times(y: Sequence[Column]) -> np.ndarray:
    """The earliest and the latest time at which each row's event can have come, (rows, 2): infinite if censored."""
    if len(y) > 2 or any(column.values.dtype.kind not in "fiubm" for column in y):
        raise ValueError(f"y is no survival outcome. {_SURVIVAL_FORMS}")
    values = [column.floats() for column in y]
    is_flag = [bool(np.isin(one, (0, 1)).all()) for one in values]
    if sum(is_flag) == 2:  # times of only 0 and 1
        is_flag = [column.kind == "boolean" for column in y]
    if len(y) == 1 and not is_flag[0]:
        time, happened = np.abs(values[0]), values[0] > 0
    elif len(y) == 2 and sum(is_flag) == 1:
        time, happened = values[is_flag.index(False)], values[is_flag.index(True)] == 1
    elif len(y) == 2:
        return _bounds(*values)
    else:
        raise ValueError(f"y says only whether an event came, and not when. {_SURVIVAL_FORMS}")
    return np.column_stack([time, np.where(happened, time, np.inf)])


def _bounds(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    upper = np.where(upper == -1, np.inf, upper)  # as CatBoost writes no bound
    # A column of event codes may lie below the times too, but is neither equal to them nor infinite in any row.
    may_be_codes = np.isin(lower, range(10)).all() and not ((lower == upper) | np.isinf(upper)).any()
    if (lower > upper).any() or may_be_codes:
        raise ValueError(
            f"Neither column of y holds only 0 and 1, nor do they bound a time. {_SURVIVAL_FORMS}"
        )
    return np.column_stack([lower, upper])


def anomaly_flags(y: Sequence[Column]) -> np.ndarray:
    """Which rows y marks as anomalies: by True or 1 beside False or 0, or by -1 beside 1, as scikit-learn does."""
    labels = set(y[0].levels.tolist())
    if len(y) > 1 or labels not in ({0, 1}, {-1, 1}):
        raise ValueError(
            f"{keyword('y')} must mark anomalies by 1 and other rows by 0, or anomalies by -1 and others by 1."
        )
    return (y[0].floats() == (-1 if -1 in labels else 1)).astype(np.float64)
