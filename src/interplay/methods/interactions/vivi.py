"""Importance and interactions in one matrix."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.vivi import Vivi


def combine(names: Sequence[str], importance: Importance, interactions: Interactions) -> Vivi:
    """`names` may include features that neither result has; their rows and columns are NaN."""
    info, base = interactions.info, interactions.as_vivi()
    places = np.array([names.index(name) for name in interactions.features])

    def square(off_diagonal: np.ndarray, diagonal: np.ndarray | None, fill: float) -> np.ndarray:
        full = np.full((len(names), len(names), *off_diagonal.shape[2:]), fill, off_diagonal.dtype)
        full[np.ix_(places, places)] = off_diagonal
        if diagonal is not None:  # one loss over all classes stands on every class's diagonal
            full[places, places] = importance.info.by_output(diagonal) if info.has_output_axis else diagonal
        return full

    label, units = importance.label, importance.info.units
    if importance.kind == "permutation" and units != info.units and units not in label:
        label += f" ({units})"  # or the title, which names the scale of H, would seem to cover it
    return Vivi(
        square(interactions.values, importance.values, np.nan),
        tuple(names),
        info=replace(info, notes=tuple(dict.fromkeys((*info.notes, *importance.info.notes)))),
        std_error=square(interactions.std_error, importance.std_error, np.nan),
        association=square(interactions.association, None, 0.0),
        uncertain=square(interactions.uncertain, None, False),
        importance_label=f"Importance: {label}",
        interaction_label=base.interaction_label,
        caption=f"Importance on {importance.rows}. {base.caption}",
    )
