"""k-means clustering of ICE curves."""

import numpy as np

from interplay.data.axis import Axis
from interplay.errors import check_choice, check_count


def cluster_curves(
    axis: Axis, lines: np.ndarray, weights: np.ndarray, k: int, on: str
) -> tuple[np.ndarray, np.ndarray]:
    """Each curve's cluster and the clusters' means. There are fewer than k if the curves have fewer shapes."""
    from sklearn.cluster import KMeans

    check_choice("on", on, ("values", "slopes"))
    real = ~np.isnan(lines[:, :, 0, 0])
    curves, weights = lines[real], np.maximum(weights[real], 1e-12)
    if check_count("k", k) > len(curves):
        raise ValueError(f"k is {k}, but there are only {len(curves)} curves. Lower k, or raise n_curves.")
    shapes = (curves - curves[:, :1] if on == "values" else _slopes(axis, curves)).reshape(len(curves), -1)
    # Parallel curves differ by rounding alone, which must not pass for shapes.
    resolution = 1e-6 * np.abs(curves).max() or 1.0
    k = min(k, _count_shapes((curves - curves[:, :1]).reshape(len(curves), -1), resolution, k))
    found = np.zeros(len(curves), int)
    if k > 1:
        found = KMeans(k, n_init=4, random_state=0).fit_predict(
            shapes / np.abs(shapes).max(), sample_weight=weights
        )
    found = np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]
    labels = np.full(real.shape, -1)
    labels[real] = found
    means = [
        np.average(curves[found == c], axis=0, weights=weights[found == c]) for c in range(found.max() + 1)
    ]
    return labels, np.array(means)


def _count_shapes(shapes: np.ndarray, resolution: float, most: int) -> int:
    count = 0
    while len(shapes) and count < most:
        shapes, count = shapes[np.abs(shapes - shapes[0]).max(axis=1) > resolution], count + 1
    return count


def _slopes(axis: Axis, curves: np.ndarray) -> np.ndarray:
    """Rise over run, with the mean step as the unit; levels and the missing slot are one step apart."""
    order, run = np.arange(axis.n_slots), np.ones(axis.n_slots - 1)
    if not axis.has_levels and len(np.unique(axis.grid)) > 1:
        order[: len(axis.grid)] = np.argsort(axis.grid)
        steps = np.diff(np.sort(axis.grid).astype(np.float64))
        run[: len(steps)] = np.where(steps > 0, steps / steps.mean(), 1.0)
    return np.diff(curves[:, order], axis=1) / run[:, None]
