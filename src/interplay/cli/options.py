"""The options that several commands share."""

import codecs
import csv
import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, get_args

import click

from interplay.models.registry import LIBRARIES
from interplay.models.tasks import LinkName, TaskName

Command = Callable[..., Any]

MODEL_FORMATS = ", ".join(each.file_format.saved_as for each in LIBRARIES if each.file_format) + " or .skops"
OPTION_OF_KEYWORD = {
    "the Explainer": "the command",
    "y": "--response",
    "by": "--segment",
    "sample_weight": "--weight",
    "n_repeats": "--repeats",
    "n_bins": "--points",
    "grid_resolution": "--points",
    "max_rows": "--max-rows",
    "query_groups": "--query-groups",
    "cv": "--cv",
    "groups": "--groups",
} | {
    name: f"--{name}"
    for name in (
        "task",
        "link",
        "classes",
        "quantiles",
        "target",
        "offset",
        "engine",
        "scale",
        "kind",
        "loss",
    )
}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@dataclass(frozen=True)
class ReadSettings:
    """What a user can state about a data file, where it would otherwise be inferred."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    no_header: bool = False
    skip_lines: tuple[int, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()


@dataclass(frozen=True)
class InputOptions:
    """What every command is told about the data and the models."""

    data: Path
    reading: ReadSettings
    models: tuple[Path, ...]
    trust: bool
    response: str | None
    event: str | None
    upper_bound: str | None
    query_groups: str | None
    task: str | None
    link: str | None
    quantiles: list[float] | None
    classes: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    target: str | None
    segment: str | None
    weight: str | None
    offset: str | None
    drop: tuple[str, ...]
    keep: tuple[str, ...]
    cv: int | None
    groups: str | None
    engine: str
    seed: int
    threads: int | None


def _encoding(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter(f"{name!r} is not an encoding, such as utf-8 or cp1252.") from None


def _separator(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text in ("tab", "\\t"):
        return "\t"
    if text is not None and len(text) != 1:
        raise click.BadParameter("give one character, or the word tab.")
    return text


def _classes(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part.strip() for part in texts[0].split(",")) if len(texts) == 1 else texts


def _quantiles(context: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter("give each output's level, such as 0.1,0.5,0.9.") from None


def _levels(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, tuple[str, ...]]:
    stated = {}
    for text in texts:
        column, _, listed = text.partition("=")
        levels = tuple(next(csv.reader([listed]), ()))
        if not levels or len(set(levels)) < len(levels):
            raise click.BadParameter("give a column and each of its levels once, such as size=S,M,L.")
        stated[column] = levels
    return stated


def _max_rows(context: click.Context, option: click.Parameter, text: str) -> int | str | None:
    if text in ("auto", "all"):
        return None if text == "all" else text
    if not text.isdecimal() or int(text) < 2:
        raise click.BadParameter("give auto, all, or a whole number of at least 2.")
    return int(text)


def _column(name: str, help: str, multiple: bool = False) -> Callable[[Command], Command]:
    return click.option(name, metavar="COLUMN", multiple=multiple, help=help)


_MODEL_OPTIONS = (
    click.argument("data", type=_FILE),
    _column("--response", "What the model predicts. Needed without --model."),
    click.option(
        "--model",
        "models",
        type=_FILE,
        multiple=True,
        help=f"Saved as {MODEL_FORMATS}. Repeat to compare. Without one, a model is fitted.",
    ),
    click.option("--trust", is_flag=True, help="Load pickle and joblib models, which can run any code."),
    click.option(
        "--target", metavar="CLASS", help="The class to explain. [default: the second of two, or all]"
    ),
    click.option(
        "--task", type=click.Choice(get_args(TaskName)), help="What the model predicts, if it does not say."
    ),
    click.option(
        "--link", type=click.Choice(get_args(LinkName)), help="The scale on which such a model adds up."
    ),
    click.option(
        "--quantiles", metavar="0.1,0.9", callback=_quantiles, help="The level of each of its outputs."
    ),
    click.option(
        "--classes",
        metavar="A,B",
        multiple=True,
        callback=_classes,
        help="The labels of a model's classes 0, 1, ..., if its file keeps none.",
    ),
    click.option(
        "--levels",
        metavar="COLUMN=A,B",
        multiple=True,
        callback=_levels,
        help="A category's levels in the order of fitting, if the model's file keeps none. Repeatable.",
    ),
    click.option(
        "--event",
        metavar="COLUMN[=VALUE]",
        help="For survival, with the time as --response: 1, true, yes or VALUE marks an event.",
    ),
    _column("--upper-bound", "For survival, with the lower bound as --response. Empty if censored."),
    _column("--query-groups", "For a ranker, each row's query."),
    _column("--segment", "Give results for each of this column's segments."),
    _column("--weight", "Row weights."),
    _column("--offset", "An offset on the link scale, such as log exposure."),
    _column("--drop", "Not a feature. Repeatable.", multiple=True),
    _column("--keep", "A feature, though it looks like an identifier. Repeatable.", multiple=True),
    click.option(
        "--cv",
        type=click.IntRange(2, 100),
        metavar="N",
        help="Refit on N shuffled folds: explain each row by a fit that did not see it, with intervals.",
    ),
    _column("--groups", "Rows that share this column's value, such as a customer, are held out together."),
    click.option(
        "--engine",
        type=click.Choice(["auto", "tree", "predict"]),
        default="auto",
        help="Read the model's trees, or only call it.",
    ),
    click.option(
        "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", default=0, help="For splits and samples."
    ),
    click.option("--threads", type=click.IntRange(1), metavar="N", help="[default: every core]"),
)
_READING_OPTIONS = (
    _column("--categorical", "Read this column as levels, exactly as written. Repeatable.", multiple=True),
    click.option("--missing", metavar="TEXT", multiple=True, help="Marks a missing value. Repeatable."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read 01/02/03."),
    click.option("--separator", metavar="CHAR", callback=_separator, help="Between fields; or the word tab."),
    click.option("--encoding", metavar="NAME", callback=_encoding, help="Of a text file, such as cp1252."),
    click.option("--sheet", metavar="NAME", help="Of a workbook. [default: the largest]"),
    click.option("--header-line", type=click.IntRange(1), metavar="N", help="The line of the column names."),
    click.option("--no-header", is_flag=True, help="Every line is data, in column1, column2, ..."),
    click.option(
        "--skip-line", "skip_lines", type=int, metavar="N", multiple=True, help="Ignore a line. Repeatable."
    ),
)
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A .csv, .json, .parquet, .png, .svg or .pdf file. [default: print a table]",
)
_RESULT_OPTIONS = (
    output_option,
    click.option("--features", metavar="A,B", multiple=True, help="Only these features. Repeatable."),
    click.option("--scale", type=click.Choice(["response", "link"]), help="Such as probability or log-odds."),
    click.option(
        "--max-rows", metavar="N|all", default="auto", callback=_max_rows, help="LearningRows at most N rows."
    ),
)


def _with(options: tuple[Callable[[Command], Command], ...], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def input_options(command: Command) -> Command:
    """Add the options for the data and the models, which reach the command as one `inputs`."""

    @functools.wraps(command)
    def with_inputs(**given: Any) -> Any:
        given["reading"] = ReadSettings(
            **{field.name: given.pop(field.name) for field in fields(ReadSettings)}
        )
        inputs = InputOptions(**{field.name: given.pop(field.name) for field in fields(InputOptions)})
        return command(inputs, **given)

    return _with(_MODEL_OPTIONS + _READING_OPTIONS, with_inputs)


def result_options(command: Command) -> Command:
    return _with(_RESULT_OPTIONS, command)
