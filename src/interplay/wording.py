"""Numbers, values and conditions as they are written in sentences and tables."""

from collections.abc import Sequence

import numpy as np

MISSING = "missing"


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
    has_levels: bool,
    values: np.ndarray,
    chosen: np.ndarray,
    with_missing: bool,
    cut: float | None = None,
) -> str:
    """In words, which of a feature's distinct values are chosen. A limit lies at `cut`, or midway between two."""
    if not chosen.any():
        return f"{name} is {MISSING}" if with_missing else f"{name} has another value"
    if has_levels:
        inside, outside = as_text(values[chosen]), as_text(values[~chosen])
        is_negated = len(inside) > max(3, len(outside)) and len(outside) > 0
        if is_negated:  # which already covers missing values
            return f"{name} is not {', '.join(outside)}"
        text = f"{name} is {', '.join(inside)}"
    else:
        order = np.argsort(values)
        values = values[order]
        ranges = []
        for start, stop in stretches(chosen[order]):
            low, high = (
                _limit(values[at - 1 : at + 1], cut) if 0 < at < len(values) else "" for at in (start, stop)
            )
            above = f"{name} > {low}" if low else f"{name} is not {MISSING}"
            ranges.append(
                f"{low} < {name} \u2264 {high}"
                if low and high
                else f"{name} \u2264 {high}"
                if high
                else above
            )
        text = " or ".join(ranges)
    return f"{text} or {MISSING}" if with_missing else text


def _are_days(values: np.ndarray) -> bool:
    return values.dtype.kind == "M" and bool((values == values.astype("datetime64[D]")).all())


def _limit(neighbours: np.ndarray, cut: float | None) -> str:
    """The shortest number near the cut that parts the two values."""
    if neighbours.dtype.kind != "f":
        whole = neighbours[:1] + (neighbours[1:] - neighbours[:1]) // 2
        return (
            as_text(whole.astype("datetime64[D]") if _are_days(neighbours) else whole)[0]
            if cut is None
            else str(int(np.floor(cut)))
        )
    low, high = neighbours.astype(np.float64)
    middle = (low + high) / 2 if cut is None else cut
    texts = (
        np.format_float_positional(middle, digits, fractional=False, trim="-") for digits in range(3, 18)
    )
    return next((text for text in texts if low <= float(text) < high), as_text(neighbours[:1])[0])
