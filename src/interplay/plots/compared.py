"""One kind of result for several models: curves in shared panels, and the others side by side."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plots.core import captions, text
from interplay.plots.effects.curves import CurveLayers, plot_curves
from interplay.plots.importance import plot_importance, plot_selection
from interplay.results.curves import Curves
from interplay.results.importance import Scores
from interplay.results.info import Info
from interplay.results.interactions import Interactions
from interplay.results.selection import Selection
from interplay.results.surrogate import Surrogate
from interplay.results.vivi import Vivi


def plot_compared(results: Mapping[str, Any], *arguments: Any, **options: Any) -> Axes | Figure:
    """Draw a result for each model, by name. The arguments are those of one result's `plot`.

    Unless a kind of result has a better way, each model becomes a target, because facets share their scales.
    """
    first = next(iter(results.values()))
    if isinstance(first, Scores):
        return plot_importance(results, *arguments, **options)
    if isinstance(first, Selection):
        return plot_selection(results, *arguments, **options)
    if isinstance(first, Curves | Surrogate):
        curves = {name: one.terms if isinstance(one, Surrogate) else one for name, one in results.items()}
        layers = CurveLayers.of_models(curves, options.pop("ice", True))
        return plot_curves(_every_curve(curves), *arguments, overlay=layers, ice=False, **options)
    named = dict(zip(text.shorten(results), results.values(), strict=True))
    if isinstance(first, Interactions):
        matrices = {name: one.as_vivi() for name, one in named.items()}
        return _stacked_matrices(matrices).reorder().plot(*arguments, **options)
    stacked = _stacked_matrices(named) if isinstance(first, Vivi) else first.stack(named)
    return stacked.plot(*arguments, **options)


def _every_curve(results: Mapping[str, Curves]) -> Curves:
    """Each feature's strongest curve, which sets its rank."""
    listed = list(results.values())
    curves = {
        name: max((result[name] for result in listed if name in result), key=lambda curve: curve.strength)
        for name in dict.fromkeys(name for result in listed for name in result)
    }
    return replace(
        listed[0], curves=curves, info=Info.of_several({name: one.info for name, one in results.items()})
    )


def _stacked_matrices(results: Mapping[str, Vivi]) -> Vivi:
    """Stack the matrices over all their features. The cells of a feature that a model lacks are unknown."""
    features = tuple(dict.fromkeys(name for matrix in results.values() for name in matrix.features))

    def widened(matrix: Vivi, array: np.ndarray | None, filler: float) -> np.ndarray:
        places = [features.index(name) for name in matrix.features]
        full = np.full((len(features), len(features), len(matrix.info.targets)), filler)
        full[np.ix_(places, places)] = filler if array is None else np.atleast_3d(array)
        return full

    association = np.max([widened(one, one.association, 0.0)[..., 0] for one in results.values()], axis=0)
    is_shared = len({one.caption for one in results.values()}) == 1
    caption = captions.join(
        *(one.caption if is_shared else f"{name}: {one.caption}" for name, one in results.items())
    )
    aligned = {
        name: replace(
            one,
            values=widened(one, one.values, np.nan),
            features=features,
            std_error=None,
            association=association,
            uncertain=widened(one, one.uncertain, 0.0),
            confirmed=None if one.confirmed is None else widened(one, one.confirmed, 0.0),
            caption=caption,
        )
        for name, one in results.items()
    }
    return Vivi.stack(aligned)
