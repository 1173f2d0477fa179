"""One kind of result for several models: curves in shared panels, and the others side by side.

Matrices and surfaces are stacked as if each model were a target, because facets share their scales.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interplay.plots.core import captions, text
from interplay.plots.effects.curves import CurveLayers, plot_curves
from interplay.plots.importance import plot_importance
from interplay.results.base import Info
from interplay.results.curves import Curves
from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.surfaces import Surfaces
from interplay.results.vivi import Vivi


def plot_compared(results: Mapping[str, Any], *arguments: Any, **options: Any) -> Axes | Figure:
    """Draw a result for each model, by name. The arguments are those of one result's `plot`."""

    def are(kind: type) -> bool:
        return bool(results) and all(isinstance(result, kind) for result in results.values())

    if are(Curves):
        layers = CurveLayers.of_models(results, options.pop("ice", True))
        return plot_curves(_every_curve(results), *arguments, overlay=layers, ice=False, **options)
    if are(Importance):
        return plot_importance(results, *arguments, **options)
    if are(Surfaces):
        return _stacked_surfaces(results).plot(*arguments, **options)
    if are(Vivi):
        return _stacked_matrices(results).heatmap(*arguments, **options)
    if are(Interactions):
        matrices = {name: result.as_vivi() for name, result in results.items()}
        return _stacked_matrices(matrices).reorder().heatmap(*arguments, **options)
    raise TypeError("results must be all Curves, all Importance, all Surfaces, all Vivi or all Interactions.")


def _every_curve(results: Mapping[str, Curves]) -> Curves:
    """Each feature's strongest curve, which sets its rank."""
    listed = list(results.values())
    curves = {
        name: max((result[name] for result in listed if name in result), key=lambda curve: curve.strength)
        for name in dict.fromkeys(name for result in listed for name in result)
    }
    return replace(listed[0], curves=curves, info=captions.shared_info([result.info for result in listed]))


def _stacked_info(results: Mapping[str, Any]) -> Info:
    info = captions.shared_info([result.info for result in results.values()])
    labels = tuple(f"{name}: {label}" for name in text.shorten(results) for label in info.labels)
    return replace(info, targets=labels, labels=labels, units=info.output_name)


def _stacked_matrices(results: Mapping[str, Vivi]) -> Vivi:
    """One matrix with a target for each model. The cells of a feature that a model lacks are unknown."""
    listed = list(results.values())
    features = tuple(dict.fromkeys(name for matrix in listed for name in matrix.features))

    def stacked(field: str, filler: float) -> np.ndarray:
        layers = []
        for matrix in listed:
            places = [features.index(name) for name in matrix.features]
            layers.append(np.full((len(features), len(features), len(matrix.info.targets)), filler))
            if (array := getattr(matrix, field)) is not None:
                layers[-1][np.ix_(places, places)] = np.atleast_3d(array)
        return np.concatenate(layers, axis=2)

    def label(field: str) -> str:
        return " / ".join(dict.fromkeys(getattr(matrix, field) for matrix in listed))

    notes = {name: matrix.caption for name, matrix in results.items()}
    is_shared = len(set(notes.values())) == 1
    return Vivi(
        stacked("values", np.nan),
        features,
        info=_stacked_info(results),
        association=stacked("association", 0.0).max(axis=2),
        uncertain=stacked("uncertain", 0.0),
        importance_label=label("importance_label"),
        interaction_label=label("interaction_label"),
        caption=captions.join(*(note if is_shared else f"{name}: {note}" for name, note in notes.items())),
    )


def _stacked_surfaces(results: Mapping[str, Surfaces]) -> Surfaces:
    """The pairs that every model has."""
    first, *others = results.values()
    stacked = {}
    for pair in (pair for pair in first if all(pair in other for other in others)):
        own = [result[pair] for result in results.values()]
        grids = (zip(surface.grid, own[0].grid, strict=True) for surface in own)
        if len({s.means.shape for s in own}) > 1 or not all(np.array_equal(*two) for g in grids for two in g):
            raise ValueError(
                f"The models' grids for {pair!r} differ. Give their explainers the same X, "
                "or draw each model's result with the same limits."
            )
        stacked[pair] = replace(
            own[0],
            means=np.concatenate([surface.means for surface in own], axis=-1),
            errors=np.concatenate([surface.errors for surface in own], axis=-1),
        )
    if not stacked:
        raise ValueError("The models have no pair in common. Name the pairs: surfaces([(a, b), ...]).")
    return replace(first, surfaces=stacked, info=_stacked_info(results))
