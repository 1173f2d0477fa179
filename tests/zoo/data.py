"""The table and outcomes on which every case is fitted."""

import numpy as np
import pandas as pd
import polars as pl
from scipy.special import expit

N_ROWS = 160
ZONES = ["north", "east", "south", "west", "centre"]


def make_data(task="regression", table="numpy", holes=None):
    """Features a, b, c, d and zone, of which a:b and c:zone interact and d does nothing.

    table: "numpy", "pandas" or "polars" hold zone as integer codes; "category", "enum" and "text" as labels.
    holes: the value that stands for missing in a and c. Labels then have missing values too.
    """
    rng = np.random.default_rng(7)
    a, d = rng.uniform(-1, 1, (2, N_ROWS))
    b = rng.uniform(-1, 1, N_ROWS).round(1)  # ties, and values that float32 rounds across a threshold
    c = rng.integers(-2, 4, N_ROWS).astype(float)
    zone = rng.integers(0, len(ZONES), N_ROWS)
    signal = a + 3 * a * b + np.isin(zone, [0, 3]) * (1 + c) + rng.normal(0, 0.1, N_ROWS)
    labels = np.array(ZONES, dtype=object)[zone]
    if holes is not None:
        gone = rng.random((3, N_ROWS)) < 0.15
        signal += 2 * gone[0] - gone[1] * b
        a[gone[0]], c[gone[1]], labels[gone[2]] = holes, holes, None
    return _table({"a": a, "b": b, "zone": zone, "c": c, "d": d}, labels, table), _outcome(task, signal, b)


def _table(columns, labels, kind):
    if kind == "numpy":
        return np.column_stack(list(columns.values()))
    if kind == "category":
        columns["zone"] = pd.Categorical(labels, categories=ZONES)
    elif kind == "text":
        columns["zone"] = labels
    elif kind == "enum":
        columns["zone"] = pl.Series(labels.tolist(), dtype=pl.Enum(ZONES))
    return pl.DataFrame(columns, nan_to_null=True) if kind in ("polars", "enum") else pd.DataFrame(columns)


def _outcome(task, signal, other):
    high = (signal > np.median(signal)).astype(int)
    third = np.digitize(signal, np.quantile(signal, [1 / 3, 2 / 3]))
    return {
        "regression": signal + 10,
        "positive": np.exp(signal / 3),
        "share": expit(signal),
        "outputs": np.column_stack([signal, signal * other]),
        "binary": np.array(["no", "yes"])[high],
        "binary codes": high,
        "multiclass": third + 1,  # so that a label is never its position
        "multiclass codes": third,
        "multilabel": np.column_stack([high, other > 0]),
    }[task]


def early_stopping_set(X, y):
    """Half the outcomes are moved to other rows, so that the validation loss soon rises."""
    return X, np.concatenate([y[: N_ROWS // 2], y[N_ROWS // 2 :][::-1]])
