"""The numbers to explain: chosen targets of a model, on a chosen scale."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from interplay.errors import listing, unknown
from interplay.models.outputs.scales import Function, Scale

UNNAMED = "prediction"


@dataclass(frozen=True, eq=False)
class Output:
    """Maps raw scores (..., n_raw) to values (..., k). It may return its argument, but never alters it."""

    scale: str
    targets: tuple[Any, ...]
    units: str
    labels: tuple[str, ...]  # for axes, one for each target
    quantities: tuple[str, ...]  # what is predicted, on the response scale: "price", "probability of yes"
    linear: tuple[np.ndarray, np.ndarray] | None  # matrix (n_raw, k) and constant (k,), if it does no more
    transform: Function = field(repr=False)

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return self.transform(raw)


def make_output(
    name: str, scale: Scale, response: Scale, targets: Sequence[Any], response_name: str | None
) -> Output:
    """The output for a scale that is already narrowed to `targets`."""
    labels, quantities = [], []
    for target in targets:
        subject = response_name if target == UNNAMED else target
        prediction = UNNAMED if subject is None else f"predicted {subject}"
        labels.append(scale.label.format(target=target, prediction=prediction))
        quantity = "response" if subject is None else subject
        quantities.append(response.label.format(target=target, prediction=quantity))
    linear = (scale.affine.matrix, scale.affine.constant) if scale.is_linear else None
    return Output(name, tuple(targets), scale.units, tuple(labels), tuple(quantities), linear, scale)


def target_places(target: Any, targets: tuple[Any, ...], is_classifier: bool) -> list[int]:
    """Where the labels or names that a user asked for stand among a model's targets."""
    if target is None:
        return [1] if is_classifier and len(targets) == 2 else list(range(len(targets)))
    wanted = list(target) if np.ndim(target) else [target]
    if not wanted:
        raise ValueError(f"target is empty. Choose from {listing(targets)}.")
    for label in wanted:
        if label not in targets:
            what = "a class of the model" if is_classifier else "an output of the model"
            raise unknown("target", label, what, targets)
    return list(dict.fromkeys(targets.index(label) for label in wanted))


def output_names(n_outputs: int) -> tuple[str, ...]:
    return (UNNAMED,) if n_outputs == 1 else tuple(f"y{index}" for index in range(n_outputs))
