"""A table with every kind of feature, simple models of it, and ways to read a plot back."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from interplay import Explainer
from tests.plots.checks import drawn_texts

LONG = "a very long name for a price in $ and another in $, net of every tax"


@cache
def table():
    rng, n = np.random.default_rng(0), 400
    a = rng.uniform(0, 1, n)
    return pd.DataFrame(
        {
            "a": a,
            "b": a + rng.normal(0, 0.1, n),
            "gappy": np.where(np.arange(n) % 5, rng.normal(size=n), np.nan),
            "count": rng.integers(0, 4, n),
            "zone": pd.Categorical(rng.choice(["north", "south", "$x_$", None], n)),
            "flag": rng.random(n) < 0.3,
            "day": pd.Timestamp("2019-03-01") + pd.to_timedelta(rng.integers(0, 1500, n), "D"),
            "wait": pd.to_timedelta(rng.integers(0, 50, n), "h"),
            LONG: [f"a rather long name for the level {i % 30} of thirty" for i in range(n)],
            "town": ["capital" if i < 150 else f"town {i}" for i in range(n)],
            "constant": 2.5,
            "absent": np.nan,
        }
    )


def predict(X):
    bend = 4 * X["a"] * X["flag"] + X["a"] * X["b"]
    return 10 + bend + X["gappy"].fillna(3) + 0.1 * X["count"] + 0.5 * (X["zone"] == "south")


@cache
def regression():
    return Explainer(predict, table(), predict(table()), progress=False)


@cache
def three_classes():
    X = table()[["a", "b", "count"]]
    y = np.array(["low", "middle", "high"])[np.digitize(X["a"] + 0.1 * X["count"], [0.4, 0.8])]
    return Explainer(DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, y), X, y, progress=False)


def marks(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def panels(drawn):
    return [ax for ax in drawn.figure.axes if ax.get_label() != "<colorbar>"]


def words(drawn):
    """All the visible text, on one line."""
    return " ".join(" ".join(text.get_text() for text in drawn_texts(drawn.figure)).split())


def tick_labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]
