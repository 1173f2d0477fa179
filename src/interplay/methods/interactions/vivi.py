"""Importance and interactions in one matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.vivi import Vivi


def combine(names: Sequence[str], importance: Importance, interactions: Interactions) -> Vivi:
    """Put both in a matrix over `names`. A name that neither result has gets a row and a column of NaN."""
    info, base, found = interactions.info, interactions.as_vivi(), interactions.by_target
    places = np.array([names.index(name) for name in interactions.features])

    def square(off_diagonal: np.ndarray, diagonal: np.ndarray | None, fill: float) -> np.ndarray:
        full = np.full((len(names), len(names), *off_diagonal.shape[2:]), fill, off_diagonal.dtype)
        full[np.ix_(places, places)] = off_diagonal
        if diagonal is not None:  # one loss over all classes stands on every class's diagonal
            full[places, places] = diagonal
        return full

    label, importance_caption = importance.label, f"Importance on {importance.rows}."
    if importance.measure.is_loss and importance.info.units != info.units:
        label += (
            f" ({importance.info.units})"  # or the title, which names the scale of H, would seem to cover it
        )
    return Vivi(
        square(found.values, importance.by_target.values, np.nan),
        tuple(names),
        info=replace(info, facts=tuple(dict.fromkeys((*info.facts, *importance.info.facts)))),
        std_error=square(found.std_error, importance.by_target.std_error, np.nan),
        association=square(interactions.association, None, 0.0),
        uncertain=square(interactions.uncertain, None, False),
        importance_label=f"Importance: {label}",
        interaction_label=base.interaction_label,
        caption=f"{importance_caption} {base.caption}",
        importance_caption=importance_caption,
    )


def in_one_order(matrices: Mapping[str, Vivi]) -> dict[str, Vivi]:
    """The matrices in the first one's order, with the features that it lacks after its own."""
    order = dict.fromkeys(name for matrix in matrices.values() for name in matrix.features)
    place = {name: number for number, name in enumerate(order)}
    return {model: one.select(sorted(one.features, key=place.__getitem__)) for model, one in matrices.items()}
