"""Numbers, values and conditions as they are written in sentences and tables."""

import decimal
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

MISSING = "missing"
_ROUNDINGS = (decimal.ROUND_HALF_EVEN, decimal.ROUND_FLOOR, decimal.ROUND_CEILING)
_NEXT_TO_ZERO = 1e-30  # LightGBM puts its threshold this close to 0


def number(value: float, digits: int = 3) -> str:
    """Significant digits, with an exponent only for extremes. Empty if unknown."""
    if np.isnan(value):
        return ""
    if 10**digits - 0.5 <= abs(value) < 1e12:
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.0f}"
    return f"{value:z.{digits}g}"


def percent(share: float) -> str:
    return "" if np.isnan(share) else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def short_of_whole(share: float) -> float:
    """A share that three decimals will not round up to 1, unless it is 1."""
    return min(share, 0.999) if share < 1 - 1e-9 else share


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def in_words(items: Sequence[str], most: int = 5) -> str:
    """A list in a sentence, such as "a, b and c" or "a, b and 7 more"."""
    parts = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def as_text(values: np.ndarray) -> list[str]:
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, unit="auto").tolist()
    if values.dtype.kind == "f":
        return [f"{value:.15g}" for value in values.tolist()]
    return [str(value) for value in values.tolist()]


def stretches(mask: np.ndarray) -> np.ndarray:
    """The start and stop of each run of True."""
    return np.flatnonzero(np.diff(np.r_[False, mask, False])).reshape(-1, 2)


def condition_text(
    name: str,
    values: np.ndarray,
    chosen: np.ndarray,
    with_missing: bool,
    limit: Callable[[int], str] | None,
    *,
    lists_all: bool = True,
) -> str:
    """In words, which of a feature's distinct values are chosen.

    They are levels if there is no `limit`. Otherwise they ascend, and `limit(i)` parts value i from the next.
    Levels may be named by those left out only if the list holds all that are, which `lists_all` says.
    """
    if not chosen.any():
        return f"{name} is {MISSING}" if with_missing else f"{name} has another value"
    if limit is None:
        inside, outside = as_text(values[chosen]), as_text(values[~chosen])
        if lists_all and len(inside) > max(3, len(outside)) and len(outside) > 0:
            return f"{name} is not {', '.join(outside)}"  # which already covers missing values
        text = f"{name} is {', '.join(inside)}"
    else:
        ranges = (
            _range_text(name, *(limit(at - 1) if 0 < at < len(values) else "" for at in ends))
            for ends in stretches(chosen)
        )
        text = " or ".join(ranges)
    return f"{text} or {MISSING}" if with_missing else text


def _range_text(name: str, low: str, high: str) -> str:
    if high:
        return f"{low} < {name} \u2264 {high}" if low else f"{name} \u2264 {high}"
    return f"{name} > {low}" if low else f"{name} is not {MISSING}"


def limit_text(neighbours: np.ndarray, cut: Any = None, least_digits: int = 6) -> str:
    """A value that is at least the first neighbour and below the second.

    It is the `cut` between them, rounded no further than that allows, or else a round value near their middle.
    """
    if neighbours.dtype.kind != "f":
        middle = neighbours[:1] + (neighbours[1:] - neighbours[:1]) // 2
        whole = middle if cut is None else np.array([cut], neighbours.dtype)
        return as_text(whole.astype("datetime64[D]") if cut is None and _are_days(neighbours) else whole)[0]
    low, high = map(float, neighbours)
    near = float(np.nan_to_num(low / 2 + high / 2 if cut is None else cut))
    if low <= 0 < high and (cut is None or abs(near) < _NEXT_TO_ZERO):
        return "0"
    for digits, rounding in product(range(1 if cut is None else least_digits, 16), _ROUNDINGS):
        rounded = float(decimal.Context(digits, rounding).create_decimal(repr(near)))
        if low <= rounded < high:
            return f"{rounded:.15g}"
    return repr(low)


def _are_days(values: np.ndarray) -> bool:
    return values.dtype.kind == "M" and bool((values == values.astype("datetime64[D]")).all())
