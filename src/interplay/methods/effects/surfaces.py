"""Partial dependence of pairs of features."""

from itertools import combinations
from typing import Any

from interplay.context import budget
from interplay.context.context import Context
from interplay.context.query import Query
from interplay.engines.base import Pair
from interplay.methods.effects.averages import at_offsets, average
from interplay.methods.effects.edges import find_edges
from interplay.methods.effects.exemplar import typical_row
from interplay.methods.effects.hull import within_data
from interplay.methods.over_folds import critical_value
from interplay.results.surfaces import Surface, Surfaces

_MOST_CELLS = 1 << 27

NamedPairs = list[tuple[str, str]] | None


def named_pairs(context: Context, pairs: Any) -> NamedPairs:
    """The names in one pair or in a list of pairs. None stands for all."""
    if pairs is None:
        return None
    listed = [pairs] if context.is_key(pairs) or all(map(context.is_key, pairs)) else list(pairs)
    found = []
    for pair in listed:
        if context.is_key(pair) or len(pair) != 2 or len(names := context.columns(pair, "pairs")) != 2:
            raise ValueError(
                f"pairs: {pair!r} is not two different features. Give pairs such as [('a', 'b')]."
            )
        found.append((names[0], names[1]))
    return list(dict.fromkeys(found))


def numbered_pairs(query: Query, pairs: NamedPairs) -> list[Pair]:
    """The numbers of the named pairs, or of all pairs of the query's features."""
    if pairs is not None:
        return [(query.context.feature(a, "pairs"), query.context.feature(b, "pairs")) for a, b in pairs]
    if len(query.features) < 2:
        raise ValueError("A surface needs two features. For one, use partial_dependence().")
    budget.check_pairs(query)
    return list(combinations(query.features, 2))


def dependence_surfaces(query: Query, pairs: NamedPairs, *, hull: bool, approx: bool = False) -> Surfaces:
    """The mean prediction at every combination of two of the query's grids."""
    numbers, axes = numbered_pairs(query, pairs), query.grids.axes
    n_cells = sum(axes[j].n_slots * axes[k].n_slots for j, k in numbers) * len(query.output.targets)
    if n_cells > _MOST_CELLS:
        raise ValueError(
            f"{len(numbers):,} surfaces would have {n_cells:,} points; the limit is {_MOST_CELLS:,}. "
            "Name fewer pairs, such as interactions().top(10), or use a coarser grid."
        )
    averaged = query.over(typical_row(query.rows)) if approx else query
    found = average(averaged, [query.grids.change(*pair) for pair in numbers])
    surfaces = [
        Surface(axes=(axes[j], axes[k]), means=means, errors=errors, critical_value=critical_value(query))
        for (j, k), means, errors in zip(numbers, found.means, found.errors, strict=True)
    ]
    return Surfaces(
        surfaces={one.features: one for one in (within_data(query, surfaces) if hull else surfaces)},
        info=at_offsets(query.info(used=[found.plan], exact=not approx), [averaged]),
        method="approx" if approx else "pd",
        edges=find_edges(averaged, numbers, surfaces),
    )
