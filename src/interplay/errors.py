"""Checks and error messages that several layers share."""

import os
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral
from typing import Any

_MOST_LISTED = 12


def listing(items: Collection[Any]) -> str:
    """The first few items, quoted, for a message."""
    shown = ", ".join(repr(item) for item in list(items)[:_MOST_LISTED])
    return shown if len(items) <= _MOST_LISTED else f"{shown} and {len(items) - _MOST_LISTED} more"


def unknown(argument: str, value: Any, what: str, choices: Collection[Any]) -> ValueError:
    """The error for a value that is not among the choices, pointing to the nearest one."""
    by_text = {str(choice): choice for choice in choices}
    closest = get_close_matches(str(value), by_text, n=1)
    hint = f"Did you mean {by_text[closest[0]]!r}? " if closest else ""
    return ValueError(f"{argument}: {value!r} is not {what}. {hint}Choose from {listing(choices)}.")


def check_choice(argument: str, value: Any, choices: Collection[Any]) -> None:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise unknown(argument, value, "an option", choices)


def check_count(argument: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{argument} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_memory(n_bytes: float, what: str, cure: str) -> None:
    """Refuse at once what would take over half of the machine's memory."""
    known = hasattr(os, "sysconf")
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if known else 32e9
    if n_bytes > memory / 2:
        raise ValueError(
            f"{what} would take {n_bytes / 1e9:,.0f} GB of memory, too much for this machine. {cure}"
        )
