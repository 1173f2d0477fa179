"""What the plots of Shapley values share: the order of features, the rest summed, and the wording."""

from collections.abc import Sequence

import numpy as np

from interplay.errors import check_count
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
