"""Write files so that a failure harms nothing, and text so that a spreadsheet takes it for text."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

_FORMULA_STARTS = ("=", "+", "-", "@")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary file beside `path`, with its suffix, that takes its place if the block succeeds.

    A path that cannot be written raises on entry, before any work. A file that is replaced keeps its
    permissions, and a symbolic link keeps pointing to it.
    """
    given = Path(path).expanduser()
    final = Path(os.path.realpath(given))
    if final.is_dir():
        raise IsADirectoryError(f"Cannot write {given}: it is a folder. Add a file name.")
    if not final.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {given}: there is no folder {given.parent}. Create it first.")
    if final.exists() and not final.is_file():
        raise OSError(f"Cannot write {given}: it is a device or a pipe. Name an ordinary file.")
    if final.exists() and not os.access(final, os.W_OK):
        raise PermissionError(f"Cannot write {given}: it is read-only. Choose another path.")
    # Not mkstemp, whose files only their owner may read.
    temporary = final.with_name(f".interplay-{uuid4().hex[:12]}{given.suffix}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(f"Cannot write {given}: {error.strerror}. Choose another folder.") from error
    try:
        yield temporary
        if final.exists():
            shutil.copymode(final, temporary)
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)


def spreadsheet_safe(text: str) -> str:
    """Text for a CSV cell, behind an apostrophe if a spreadsheet would run it as a formula.

    >>> spreadsheet_safe("=1+1"), spreadsheet_safe("age")
    ("'=1+1", 'age')
    """
    is_risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_risky else text
