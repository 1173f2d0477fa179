"""A small table with awkward names, and a model of it with known faults."""

import numpy as np
import pandas as pd

MARKUP = '<img src=x onerror="window.ran=1"> $a_b^$'
FORMULA = "=1+1"
LEVEL = "</script><b>'&\" 東京"


def loans(n=400):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            MARKUP: rng.normal(size=n),
            FORMULA: rng.uniform(size=n),
            "zone": rng.choice(["north", "@south", LEVEL], n),
        }
    )
    X.loc[:39, FORMULA] = np.nan
    return X


def score(X):
    return X[MARKUP] * (1 + 2 * (X.zone == "north")) + 2 * (X[FORMULA] > 0.5)
