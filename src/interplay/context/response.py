"""The observed response, in the form of the model's predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.errors import listing
from interplay.models import Model


def check_response(y: Sequence[Column], model: Model) -> None:
    for column in y:
        if column.missing.any():
            raise ValueError(
                f"y is missing in {column.missing.sum()} rows (the first is row {np.argmax(column.missing)}). "
                "Drop those rows from X and y, or leave y out."
            )
    if len(y) == 1 and model.is_classifier:
        class_numbers(y[0], model.targets)


def class_numbers(column: Column, classes: tuple[Any, ...]) -> np.ndarray:
    place = {label: number for number, label in enumerate(classes)}
    strangers = [level for level in column.levels.tolist() if level not in place]
    if strangers:
        raise ValueError(
            f"y holds {listing(strangers)}, but the model's classes are {listing(classes)}. "
            "Give y in the labels that the model was fitted on."
        )
    return np.array([place[level] for level in column.levels.tolist()])[column.codes]


def observed(y: Sequence[Column], model: Model, targets: Sequence[Any]) -> np.ndarray:
    """(rows, targets): the response, or for each class whether the row has it."""
    wanted = [model.targets.index(target) for target in targets]
    if len(y) == 1 and model.is_classifier:
        return (class_numbers(y[0], model.targets)[:, None] == wanted).astype(np.float64)
    if len(y) != len(model.targets):
        raise ValueError(
            f"y has {len(y)} columns but the model gives {len(model.targets)} outputs. "
            "Give a column of y for each output (for class probabilities, 1 where the row has the class)."
        )
    by_name = {column.name: column for column in y}
    columns = [by_name[target] for target in model.targets] if set(by_name) == set(model.targets) else y
    for column in columns:
        if column.values.dtype.kind not in "fiub" or not np.isfinite(column.floats()).all():
            raise ValueError(
                "y must hold finite numbers to compare with this model's predictions, "
                f"not {listing(column.levels.tolist())}. "
                "For class labels, pass the classifier itself, or y as 0 and 1."
            )
    return np.column_stack([columns[place].floats() for place in wanted])
