"""What the pairs matrix and the zen plot show."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from interplay.context.context import Context, MaxRows
from interplay.context.grid_plan import GridPlan, plan_grids
from interplay.data.axis import Observed
from interplay.methods.effects import curves, surfaces
from interplay.methods.interactions.pairwise import pairwise_h
from interplay.models import Output
from interplay.results.surfaces import Pairs, Zen
from interplay.results.vivi import Vivi

_MOST_IN_MATRIX = 10
_MOST_POINTS = 1000
_MOST_ZEN_PAIRS = 12


def matrix_features(context: Context, features: Any, output: Output) -> tuple[list[int], list[str]]:
    """The features asked for or, of too many to draw, those with the strongest curves; and a note if so."""
    numbers = context.features(features)
    if len(numbers) < 2:
        raise ValueError("A pairs matrix needs at least two features. For one, use ice().")
    if features is not None or len(numbers) <= _MOST_IN_MATRIX:
        return numbers, []
    plan = plan_grids(context, numbers, None, 10, (0.01, 0.99), surfaces.MOST_LEVELS)
    strongest = curves.dependence_curves(context, plan, output).ranked()[: _MOST_IN_MATRIX // 2 + 1]
    note = f"These are the {len(strongest)} of {len(numbers)} features with the strongest curves."
    return context.features(strongest), [note]


def pairs_matrix(
    context: Context, plan: GridPlan, output: Output, n_curves: int | None, hull: bool, max_rows: MaxRows
) -> Pairs:
    pairs = list(combinations(plan.grids, 2))
    joint = surfaces.dependence_surfaces(context, pairs, plan, output, hull=hull, max_rows=max_rows)
    single = curves.dependence_curves(
        context, plan, output, max_rows=max_rows, ice=curves.IceRequest(n_curves, None)
    )
    shown = context.rows.take(context.rows.pick(_MOST_POINTS, context.rng("points")), None)
    data = {context.names[j]: Observed.of(shown.table[j]) for j in plan.grids}
    info = replace(joint.info, exact=joint.info.exact and single.info.exact)
    return Pairs(single, joint, data, context.engine.predict(shown, output), info)


def zen_paths(context: Context, path: Any, target: Any, max_rows: MaxRows) -> list[list[int]]:
    """From None (the strongest pairs), "all", one list of features, or several."""
    if len(context.names) < 2:
        raise ValueError("A zen plot needs at least two features. For one, use partial_dependence().")
    if path is None:
        path = _strongest_paths(context, target, max_rows)
    elif isinstance(path, str) and path == "all":
        path = list(context.number_of)
    path = list(path) if isinstance(path, Iterator) else path
    listed = [path] if isinstance(path, str) or all(np.ndim(key) == 0 for key in path) else path
    paths = [
        [context.feature(key, "path") for key in ([part] if np.ndim(part) == 0 else part)] for part in listed
    ]
    if any(len(part) < 2 or any(j == k for j, k in pairwise(part)) for part in paths):
        raise ValueError(
            f"Each path needs at least two features, and neighbours that differ, unlike {path!r}."
        )
    return paths


def _strongest_paths(context: Context, target: Any, max_rows: MaxRows) -> list[list[str]]:
    found = pairwise_h(context, None, normalize=False, scale=None, target=target, max_rows=max_rows)
    strength = np.nan_to_num(found.info.by_output(found.values)).mean(axis=-1)
    ranked = np.sort(strength[np.triu_indices(len(strength), 1)])[::-1]
    if ranked[0] == 0:
        return [list(found.features[: _MOST_ZEN_PAIRS + 1])]
    n_pairs = min(_MOST_ZEN_PAIRS, max(len(ranked) // 5, len(strength) - 1), int((ranked > 0).sum()))
    cutoff = float(np.nextafter(ranked[n_pairs - 1], 0))
    return _joined(Vivi(strength, found.features).zen_path(cutoff, method="strict", connect=False))


def _joined(paths: list[list[str]]) -> list[list[str]]:
    """Continue each path with later ones that share its end, so that more panels share an axis."""
    joined = []
    while paths:
        path = paths.pop(0)
        if len(path) == 2 and not any(path[-1] in (other[0], other[-1]) for other in paths):
            path = path[::-1]
        while following := next((other for other in paths if path[-1] in (other[0], other[-1])), None):
            paths.remove(following)
            path = path + (following if following[0] == path[-1] else following[::-1])[1:]
        joined.append(path)
    return joined


def zen(
    context: Context, paths: list[list[int]], plan: GridPlan, output: Output, hull: bool, max_rows: MaxRows
) -> Zen:
    pairs = list({frozenset(pair): pair for path in paths for pair in pairwise(path)}.values())
    found = surfaces.dependence_surfaces(context, pairs, plan, output, hull=hull, max_rows=max_rows)
    return Zen(tuple(tuple(context.names[j] for j in path) for path in paths), found)
