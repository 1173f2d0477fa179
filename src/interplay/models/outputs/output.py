"""The numbers to explain: chosen targets of a model, on a chosen scale."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from interplay.errors import listing, unknown
from interplay.models.outputs.scales import Function, Scale
from interplay.models.tasks import Task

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
    name: str, scale: Scale, response: Scale, targets: Sequence[Any], response_name: str | None, task: Task
) -> Output:
    """The output for a scale that is already narrowed to `targets`."""
    labels, quantities = [], []
    for target in targets:
        noun = _noun(target, response_name, task)
        prediction = UNNAMED if noun is None else noun if task.quantity else f"predicted {noun}"
        shown = f"cluster {target}" if task.name == "clusters" else target
        labels.append(scale.label.format(target=shown, prediction=prediction))
        quantities.append(response.label.format(target=shown, prediction=noun or "response"))
    units = scale.units.format(prediction=task.quantity or UNNAMED)
    linear = (scale.affine.matrix, scale.affine.constant) if scale.is_linear else None
    return Output(name, tuple(targets), units, tuple(labels), tuple(quantities), linear, scale)


def _noun(target: Any, response_name: str | None, task: Task) -> str | None:
    """What a regressor's target is called, such as "price" or "0.9 quantile of price". None if nothing is known."""
    if task.quantity:
        return task.quantity if target == UNNAMED else f"{task.quantity} ({target})"
    if target in task.quantiles:
        return f"{target:g} quantile of {response_name}" if response_name else f"{target:g} quantile"
    if task.quantiles:
        return f"{task.quantiles[0]:g} quantile of {target}"
    return response_name if target == UNNAMED else str(target)


def target_places(target: Any, targets: tuple[Any, ...], is_classifier: bool) -> list[int]:
    """Where the labels or names that a user asked for stand among a model's targets."""
    if target is None or (len(targets) == 1 and isinstance(target, str) and target == UNNAMED):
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
