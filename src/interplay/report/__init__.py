"""The HTML report: a template over results. Nothing here calls a model."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

from interplay.files import replacing
from interplay.report.page import render
from interplay.results.dossier import Dossier


def write_report(
    path: str | PathLike[str], gather: Callable[[], Dossier], title: str | None, notes: str | Sequence[str]
) -> Path:
    """`gather` is called only once the path is known to be writable."""
    sentences = [notes] if isinstance(notes, str) else [str(note) for note in notes]
    with replacing(path) as temporary:
        temporary.write_text(render(gather(), title, sentences), encoding="utf-8", errors="replace")
    return Path(path).expanduser()
