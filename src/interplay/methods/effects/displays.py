"""What the pairs matrix and the zen plot show."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from interplay.context.grid_plan import (
    SURFACE_LEVELS,
    GridSpec,
)
from interplay.context.query import Query
from interplay.data.axis import Observed
from interplay.methods.effects import curves, surfaces
from interplay.methods.interactions.pairwise import pairwise_h
from interplay.notes import Note, Topic
from interplay.results.selection import PairSelection
from interplay.results.surfaces import Pairs, Zen
from interplay.results.vivi import Vivi

_MOST_IN_MATRIX = 10
_MOST_POINTS = 1000
_MOST_ZEN_PAIRS = 12


def matrix_features(query: Query) -> tuple[list[str], list[Note]]:
    """The features asked for or, of too many to draw, those with the strongest curves; and a note if so."""
    if len(query.features) < 2:
        raise ValueError("A pairs matrix needs at least two features. For one, use ice().")
    if query.names_features or len(query.features) <= _MOST_IN_MATRIX:
        return list(query.names), list(query.notes)
    coarse = query.about(query.features, GridSpec(resolution=10, most_levels=SURFACE_LEVELS))
    strongest = curves.dependence_curves(coarse).ranked()[: _MOST_IN_MATRIX // 2 + 1]
    return strongest, [*query.notes, Note(Topic.STRONGEST_CURVES, (len(strongest), len(query.features)))]


def pairs_matrix(query: Query, notes: list[Note], n_curves: int | None, hull: bool) -> Pairs:
    """The surfaces of all pairs of the query's features, their ICE curves, and some rows of the data."""
    query = replace(query, grids=replace(query.grids, notes=(*query.grids.notes, *notes)))
    joint = surfaces.dependence_surfaces(query, None, hull=hull)
    single = curves.dependence_curves(query, ice=curves.IceChoice(n_curves))
    shown = query.rows.take(query.rows.pick(_MOST_POINTS, query.context.rng("points")), None)
    return Pairs(
        curves=single,
        surfaces=joint,
        data={name: Observed.of(shown.table.named(name)) for name in query.names},
        predictions=query.engine.predict(shown, query.output),
        info=replace(joint.info, exact=joint.info.exact and single.info.exact),
    )


def zen_paths(query: Query, path: Any) -> list[list[str]]:
    """The paths that a user means by None (the strongest pairs), a selection, "all", or lists of features."""
    if len(query.features) < 2:
        raise ValueError("A zen plot needs at least two features. For one, use partial_dependence().")
    if path is None:
        return _strongest_paths(query)
    if isinstance(path, PairSelection):
        if not path.selected:
            raise ValueError(
                "No pair was confirmed, so there is no path. For the strongest pairs, use zen()."
            )
        path = _joined([list(pair) for pair in path.selected])
    if isinstance(path, str) and path == "all":
        if query.rows.table.is_wide:
            raise ValueError(
                f"A path through all {query.rows.table.width:,} features is too long. List some."
            )
        return [list(query.names)]
    path = list(path) if isinstance(path, Iterator) else path
    is_key = query.context.is_key
    listed = [path] if is_key(path) or all(map(is_key, path)) else path
    paths = [
        [query.context.column(key, "path") for key in ([part] if is_key(part) else part)] for part in listed
    ]
    if any(len(part) < 2 or any(j == k for j, k in pairwise(part)) for part in paths):
        raise ValueError(
            f"Each path needs at least two features, and neighbours that differ, unlike {path!r}."
        )
    return paths


def _strongest_paths(query: Query) -> list[list[str]]:
    found = pairwise_h(query, normalize=False)
    strength = np.nan_to_num(found.by_target.values).mean(axis=-1)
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


def zen(query: Query, paths: list[list[str]], hull: bool) -> Zen:
    """The surfaces of the neighbours along some paths."""
    pairs = list({frozenset(pair): pair for path in paths for pair in pairwise(path)}.values())
    return Zen(paths=tuple(map(tuple, paths)), surfaces=surfaces.dependence_surfaces(query, pairs, hull=hull))
