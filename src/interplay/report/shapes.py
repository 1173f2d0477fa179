"""The shape of a curve in plain words, such as "falls until about 150, then is flat"."""

from itertools import combinations, groupby, pairwise

import numpy as np

from interplay.data.axis import Axis, slot_texts
from interplay.report.coarse import rounded

# Shares of the curve's range.
_CLOSE_FIT = 0.06
_LOOSEST_FIT = 0.15
_FLAT = 0.15
_MOST_PIECES = 3


def shape_in_words(axis: Axis, values: np.ndarray, unit: str = "") -> str:
    """What a curve does along its axis, as the end of a sentence whose subject is the prediction."""
    texts, size = slot_texts(axis), len(axis.grid)
    if unit and not axis.has_levels:
        texts[:size] = [f"{text} {unit}" for text in texts[:size]]
    known = np.flatnonzero(np.isfinite(values))
    if len(known) < 2 or np.ptp(values[known]) <= 1e-9 * np.abs(values[known]).max():
        return "is flat over the values shown"
    digits = 3 if np.ptp(values[known]) > 0.05 * np.abs(values[known]).max() else 4
    words = [rounded(value, digits) for value in values]
    low, high = np.nanargmin(values), np.nanargmax(values)
    if axis.has_levels or size < 3:
        return f"is highest for {texts[high]} ({words[high]}) and lowest for {texts[low]} ({words[low]})"
    missing = f", and is {words[-1]} where the value is missing" if axis.has_missing else ""
    own = values[:size]
    if np.ptp(own) <= _FLAT * np.ptp(values[known]):
        return f"is nearly flat, at about {words[size // 2]}{missing}"
    span = f"It lies between {words[own.argmin()]} and {words[own.argmax()]}{missing}"
    pieces = _pieces((own - own.min()) / np.ptp(own), axis.shares[:size])
    if not pieces:
        return f"moves up and down with it. {span}"
    if len(pieces) == 1:
        first, last = (f"{words[slot]} at {texts[slot]}" for slot in (0, size - 1))
        return f"{pieces[0][0]} with it, from {first} to {last}{missing}"
    steps = [f"{verb} until about {texts[end]}" for verb, end in pieces[:-1]]
    return f"{', then '.join([*steps, pieces[-1][0]])}. {span}"


def _pieces(values: np.ndarray, shares: np.ndarray) -> list[tuple[str, int]]:
    """The verb and last slot of each stretch of a curve that spans 0 to 1. Empty if a few do not describe it."""
    places, last = np.arange(len(values)), len(values) - 1
    weights = shares / (shares.sum() or 1) + 1 / len(values)

    def error(knots: tuple[int, ...]) -> float:
        gaps = np.interp(places, knots, values[list(knots)]) - values
        return float(np.sqrt(weights @ gaps**2 / weights.sum()))

    for n_turns in range(min(_MOST_PIECES, last)):
        knots = min(((0, *turns, last) for turns in combinations(range(1, last), n_turns)), key=error)
        if error(knots) <= _CLOSE_FIT:
            break
    changes = np.diff(values[list(knots)])
    verbs = ["is flat" if abs(change) <= _FLAT else "rises" if change > 0 else "falls" for change in changes]
    # A flat stretch must not hide a bump, nor a slope a long way back.
    for change, (start, end) in zip(changes, pairwise(knots), strict=True):
        if np.ptp(values[start : end + 1]) > abs(change) + 2 * _FLAT:
            return []
    runs = [
        (verb, list(run)[-1][1])
        for verb, run in groupby(zip(verbs, knots[1:], strict=True), lambda one: one[0])
    ]
    return runs if error(knots) <= _LOOSEST_FIT and set(verbs) != {"is flat"} else []
