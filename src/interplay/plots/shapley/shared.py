"""What the plots of Shapley values share: the order of features, the rest summed, and the wording."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from interplay.errors import check_count
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.plots.core.figure_frame import slot_size
from interplay.plots.core.panels import Panel, facet_cells
from interplay.plots.core.style import given_axes
from interplay.results.shapley import Shapley
from interplay.wording import counted


def leading(sizes: np.ndarray, top: int | None) -> np.ndarray:
    """The places of the largest, largest first; all of them for None, or if just one would be left."""
    order = np.argsort(-sizes, kind="stable")
    return order if top is None or check_count("top", top) + 1 >= len(order) else order[:top]


def with_rest(values: np.ndarray, places: np.ndarray, labels: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The labelled `places` of (rows, features, ...) values, then the sum of any others."""
    rest = np.delete(values, places, axis=1)
    if not (count := rest.shape[1]):
        return values[:, places], list(labels)
    joined = np.concatenate([values[:, places], rest.sum(axis=1, keepdims=True)], axis=1)
    return joined, [*labels, f"{count:,} other features"]


def target_panels(
    x_names: Sequence[str], x: FeatureAxis, y: FeatureAxis, longest: int, ax: Any
) -> list[Panel]:
    """A panel of named rows for each target. The names get fewer letters in a narrow Axes of the user's."""
    if ax is not None:
        inches = min(slot_size(host)[0] for host in given_axes(ax, len(x_names)))
        longest = int(np.clip(0.13 * longest * inches, 18, longest))
    return [
        Panel(cell, replace(x, name=name), y, y_side=None if cell[1] else "left", longest_level=longest)
        for name, [cell] in zip(x_names, facet_cells(1, len(x_names)), strict=True)
    ]


def source(results: Sequence[Shapley], rows: str = "") -> str:
    """How the values were computed, such as "Shapley values of 500 rows against 100 background rows."."""
    backgrounds = " and ".join(dict.fromkeys(f"{result.n_background:,}" for result in results))
    how = "Sampled " if any(result.std_error.any() for result in results) else ""
    rows = rows or counted(len(results[0].rows), "row")
    noun = "row" if backgrounds == "1" else "rows"
    return f"{how}Shapley values of {rows} against {backgrounds} background {noun}."


def typical_error(std_error: np.ndarray) -> str:
    """A sentence on the standard errors, for plots that have no room for error bars."""
    some = std_error[std_error > 0]
    return f"Standard errors: median {np.median(some):.2g}, largest {some.max():.2g}." if len(some) else ""


def numbers(values: np.ndarray, largest: float, signed: bool = True) -> list[str]:
    """Numbers with the count of decimals that gives `largest` three digits."""
    decimals = max(0, 2 - int(np.floor(np.log10(largest or 1))))
    form = f"z,.{decimals}f" if 1e-3 <= largest < 1e7 or not largest else ".3g"
    written = (format(value, f"+{form}" if signed else form) if value else "0" for value in values)
    return [number.replace("-", "\N{MINUS SIGN}") for number in written]
