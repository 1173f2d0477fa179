"""Checks and error messages that several layers share."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral
from typing import Any

_MOST_LISTED = 12
_options: dict[str, str] = {}  # shared by all threads, since any of them may raise an error


def keyword(name: str, *values: Any) -> str:
    """An argument, with any value, as the user would type it: in Python, or on the command line.

    Examples
    --------
    >>> keyword("link", "log")
    "link='log'"
    >>> with keywords_as({"link": "--link"}):
    ...     keyword("link", "log")
    '--link log'
    """
    if name not in _options:
        return "=".join([name, *map(repr, values)])
    typed = (",".join(map(str, value)) if isinstance(value, list) else str(value) for value in values)
    return " ".join([_options[name], *typed])


@contextmanager
def keywords_as(options: Mapping[str, str]) -> Iterator[None]:
    """Have messages name these options in place of the keywords that they set."""
    _options.update(options)
    try:
        yield
    finally:
        _options.clear()


def listing(items: Collection[Any]) -> str:
    """The first few items, quoted, for a message."""
    shown = ", ".join(repr(item) for item in list(items)[:_MOST_LISTED])
    return shown if len(items) <= _MOST_LISTED else f"{shown} and {len(items) - _MOST_LISTED} more"


def unknown(argument: str, value: Any, what: str, choices: Collection[Any]) -> ValueError:
    """The error for a value that is not among the choices, pointing to the nearest one."""
    by_text = {str(choice): choice for choice in choices}
    closest = get_close_matches(str(value), by_text, n=1)
    hint = f"Did you mean {by_text[closest[0]]!r}? " if closest else ""
    return ValueError(f"{keyword(argument)}: {value!r} is not {what}. {hint}Choose from {listing(choices)}.")


def check_choice(argument: str, value: Any, choices: Collection[Any]) -> None:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise unknown(argument, value, "an option", choices)


def check_count(argument: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{keyword(argument)} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_memory(n_bytes: float, what: str, cure: str) -> None:
    """Refuse at once what would take over half of the machine's memory."""
    known = hasattr(os, "sysconf")
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if known else 32e9
    if n_bytes > memory / 2:
        raise ValueError(
            f"{what} would take {n_bytes / 1e9:,.0f} GB of memory, too much for this machine. {cure}"
        )
