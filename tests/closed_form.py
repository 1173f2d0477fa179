"""The closed-form models behind the figures in `reference/`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

FOLDER = Path(__file__).parent / "reference"


def friedman(X):
    return 10 * np.sin(np.pi * X.x1 * X.x2) + 20 * (X.x3 - 0.5) ** 2 + 10 * X.x4 + 5 * X.x5


def correlated(X):
    return X.a + X.b**2 + 1.5 * X.a * X.c + 0.8 * X.a * X.b * X.d + np.sin(2 * X.c) + 0.3 * X.k * X.d


def iris(X):
    return (
        2
        + 0.5 * X.sepal_width
        + 0.6 * X.petal_length
        - 0.3 * X.petal_width**2
        + 0.4 * (X.species == "versicolor") * X.sepal_width
        - 0.2 * (X.species == "virginica") * X.petal_length
        + 0.1 * X.sepal_width * X.petal_length * X.petal_width
    )


MODELS = {"friedman": friedman, "correlated": correlated, "iris": iris}


class Scored:
    """A classifier whose probabilities are the softmax of some scores."""

    def __init__(self, classes, scores):
        self.classes_, self.scores = np.array(classes), scores

    def predict_proba(self, X):
        return softmax(np.column_stack(self.scores(X)), axis=1)


CLASSIFIERS = {
    "correlated_2class": Scored(["no", "yes"], lambda X: [0 * X.a, 0.5 + X.a - 0.7 * X.c + 0.9 * X.b * X.d]),
    "iris_3class": Scored(
        ["setosa", "versicolor", "virginica"],
        lambda X: [
            6 - 2 * X.petal_length + 0.5 * X.sepal_width,
            0.3 * X.sepal_width * X.petal_width,
            -7 + 0.8 * X.petal_length * X.petal_width + 0.1 * X.sepal_length,
        ],
    ),
}


def load(package, name):
    """A package's figures, and the table that they describe."""
    figures = json.loads((FOLDER / f"{package}_{name}.json").read_text())
    return figures, pd.read_csv(FOLDER / figures["data"])[figures["features"]]
