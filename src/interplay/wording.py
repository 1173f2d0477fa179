"""Numbers, shares and grid points as they are written in sentences and tables."""

from collections.abc import Sequence

import numpy as np

from interplay.data.axis import MISSING, Axis, as_text


def number(value: float, digits: int = 3) -> str:
    """Significant digits, with an exponent only for extremes. Empty if unknown."""
    if np.isnan(value):
        return ""
    if 10**digits - 0.5 <= abs(value) < 1e12:
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.0f}"
    return f"{value:z.{digits}g}"


def percent(share: float) -> str:
    return "" if np.isnan(share) else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def in_words(items: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    parts = [*items[:most], *[f"{len(items) - most:,} more"] * (len(items) > most)]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def slot_texts(axis: Axis) -> list[str]:
    """A label for each slot. Numbers get as few digits as keep them apart."""
    texts = as_text(axis.grid)
    if axis.kind == "numeric":
        rounded = ([number(value, digits) for value in axis.grid.tolist()] for digits in range(3, 15))
        texts = next((short for short in rounded if len(set(short)) == len(set(texts))), texts)
    return [*texts, *[MISSING] * axis.has_missing]
