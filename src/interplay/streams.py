"""Control where native libraries print, which replacing `sys.stdout` or `sys.stderr` does not reach."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

STDOUT, STDERR = 1, 2


@contextmanager
def redirected(descriptor: int, to: int) -> Iterator[None]:
    """Send all that the process writes to one file descriptor to another."""
    if sys.__stdout__ is None or sys.__stderr__ is None:  # closed, so any file may have taken its number
        yield
        return
    _flush()
    saved = os.dup(descriptor)
    try:
        os.dup2(to, descriptor)
        yield
    finally:
        _flush()
        os.dup2(saved, descriptor)
        os.close(saved)


def _flush() -> None:
    """Empty Python's buffers and C's, whose text would otherwise come out later, in the wrong place."""
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        stream.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
