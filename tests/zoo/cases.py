"""The register of cases, and their reference predictions."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

FLOOR = np.finfo(float).eps


@dataclass(frozen=True)
class Case:
    """`response` and `link` map a table like `X` to (n, k); k is 1 for two classes, and means the second."""

    model: Any
    X: Any
    y: Any
    response: Callable[[Any], np.ndarray]
    link: Callable[[Any], np.ndarray] | None = None
    tolerance: float = 1e-9
    readable: bool = True


CASES: dict[str, Callable[[], Case]] = {}


def add(name, build, *arguments, **options):
    @cache
    def fitted():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # deprecations and convergence, while fitting only
            return build(*arguments, **options)

    assert name not in CASES
    CASES[name] = fitted


def columns(values):
    values = np.asarray(values, dtype=float)
    return values.reshape(len(values), -1)


def kept_classes(probabilities):
    probabilities = columns(probabilities)
    return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


def centred(margins):
    margins = columns(margins)
    if margins.shape[1] == 2:
        return margins[:, 1:] - margins[:, :1]
    return margins if margins.shape[1] == 1 else margins - margins.mean(axis=1, keepdims=True)


def logits(probabilities):
    return centred(np.log(np.maximum(probabilities, FLOOR)))


def make_case(model, X, y, predict, margins, link, **options):
    """link: "classes", "raw" (the margins as they are), or None for a model with one scale."""
    if link == "classes":
        return Case(model, X, y, lambda X: kept_classes(predict(X)), lambda X: centred(margins(X)), **options)
    return Case(
        model, X, y, lambda X: columns(predict(X)), link and (lambda X: columns(margins(X))), **options
    )


def default_link(task):
    return "classes" if task.startswith(("binary", "multiclass")) else None
