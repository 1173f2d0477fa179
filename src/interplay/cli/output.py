"""What a command puts out: messages on stderr, and results as printed tables, data files and pictures."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from interplay.cli.options import InputOptions
from interplay.files import replacing, spreadsheet_safe
from interplay.streams import STDERR, STDOUT, redirected

if TYPE_CHECKING:
    import pandas as pd

PICTURES = (".png", ".svg", ".pdf")
TABLES = (".csv", ".json", ".parquet")
PAGES = (".html", ".htm")


def say(message: object) -> None:
    click.echo(" ".join(printable(str(message)).split()), err=True)


def printable(text: str) -> str:
    """Blank out control codes. Names come from files, and must not move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def first_line(error: BaseException) -> str:
    """An error's message without the stack that native libraries append to it."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(" .")


class MessageLog(list[str]):
    """Decisions made on the user's behalf, said once as they are made. A page may repeat the `shareable` ones."""

    def __init__(self) -> None:
        self.shareable: list[str] = []

    def add(self, note: str, *, quotes_cells: bool = False) -> None:
        if note not in self:
            self.append(note)
            if not quotes_cells:
                self.shareable.append(note)
            say(f"Note: {note}")


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keep stdout for the table, whatever a model or its library prints meanwhile."""
    with redirected(STDOUT, to=STDERR), redirect_stdout(sys.stderr):
        yield


@contextmanager
def destination(path: Path, suffixes: Collection[str], inputs: InputOptions) -> Iterator[Path]:
    """Where to write. Entered before any work, so that a bad path costs no wait."""
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write {path}: its extension must be one of {', '.join(suffixes)}.")
    final = path.expanduser()
    if final.exists() and any(os.path.samefile(final, given) for given in (inputs.data, *inputs.models)):
        raise ValueError(f"Cannot write {path}: it is one of the inputs. Choose another name.")
    with replacing(path) as temporary:
        yield temporary
    say(f"Wrote {path}")


def print_table(table: pd.DataFrame) -> None:
    def cell(value: Any) -> str:
        if not isinstance(value, float):
            return printable(str(value))
        return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"

    shown = table.dropna(axis=1, how="all") if len(table) else table
    cells = shown.astype(object).map(cell).where(shown.notna(), "")
    click.echo(cells.to_string(index=False) if len(cells) else " ".join(table.columns))


def write_table(table: pd.DataFrame, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        table.to_parquet(path, index=False)
    elif suffix == ".json":
        # Not to_json, which rounds. JSON has no NaN and no infinity.
        is_valid = table.notna() & ~table.isin([float("inf"), float("-inf")])
        records = table.astype(object).where(is_valid, None).to_dict("records")
        path.write_text(json.dumps(records, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")
    else:
        texts = {name: table[name].map(_safe) for name in table if table[name].dtype.kind == "O"}
        # Without a byte-order mark, Excel takes UTF-8 for the local code page.
        table.assign(**texts).to_csv(path, index=False, encoding="utf-8-sig")


def _safe(value: Any) -> Any:
    return spreadsheet_safe(value) if isinstance(value, str) else value


def write_picture(draw: Callable[[], Any], path: Path) -> None:
    from matplotlib import pyplot as plt

    plt.switch_backend("agg")
    figure = draw().figure
    try:
        figure.savefig(path, dpi=150)
    finally:
        plt.close(figure)
