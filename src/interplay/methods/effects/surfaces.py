"""Partial dependence of pairs of features."""

from itertools import combinations
from typing import Any

import numpy as np

from interplay.context.context import Context, MaxRows
from interplay.context.grid_plan import GridPlan
from interplay.engines.base import Change, Pair
from interplay.methods.effects.averages import average
from interplay.methods.effects.exemplar import typical_row
from interplay.methods.effects.hull import mask_outside
from interplay.models import Output
from interplay.results.surfaces import Surface, Surfaces

MOST_LEVELS = 40
_MOST_CELLS = 1 << 27


def feature_pairs(context: Context, pairs: Any) -> list[Pair]:
    """The pairs meant by None (all), one pair, or a list of pairs."""
    if pairs is None:
        found = list(combinations(context.features(None), 2))
    else:
        listed = [pairs] if isinstance(pairs, str) or all(np.ndim(key) == 0 for key in pairs) else list(pairs)
        for pair in listed:
            if np.ndim(pair) != 1 or len(pair) != 2 or len(context.features(pair, "pairs")) != 2:
                raise ValueError(
                    f"pairs: {pair!r} is not two different features. Give pairs such as [('a', 'b')]."
                )
        found = list(dict.fromkeys((context.feature(a), context.feature(b)) for a, b in listed))
    if not found:
        raise ValueError("A surface needs two features. For one, use partial_dependence().")
    return found


def dependence_surfaces(
    context: Context,
    pairs: list[Pair],
    plan: GridPlan,
    output: Output,
    *,
    hull: bool,
    approx: bool = False,
    background: Any = None,
    max_rows: MaxRows = "auto",
) -> Surfaces:
    n_cells = sum(plan.axes[j].n_slots * plan.axes[k].n_slots for j, k in pairs) * len(output.targets)
    if n_cells > _MOST_CELLS:
        raise ValueError(
            f"{len(pairs):,} surfaces would have {n_cells:,} points; the limit is {_MOST_CELLS:,}. "
            "Name fewer pairs, such as interactions().top(10), or use a coarser grid."
        )
    changes = [Change.lattice({j: plan.grids[j].slots for j in pair}) for pair in pairs]
    rows = context.background(background)[0]
    found = average(
        context,
        typical_row(rows) if approx else rows,
        changes,
        output,
        max_rows if background is None else None,
    )
    surfaces = {}
    for (j, k), means, errors in zip(pairs, found.means, found.errors, strict=True):
        surface = Surface((plan.axes[j], plan.axes[k]), means, errors)
        surfaces[surface.features] = mask_outside(surface, rows.table[j], rows.table[k]) if hull else surface
    info = context.info(output, found.n_rows, found.exact and not approx, plan.notes, background is None)
    return Surfaces(surfaces, info, "approx" if approx else "pd")
