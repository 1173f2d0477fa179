"""Small simulated tables whose true structure is known, for examples."""

from typing import Any

import numpy as np


def friedman(n_rows: int = 350, n_features: int = 9, seed: int = 1) -> tuple[Any, np.ndarray]:
    """Friedman's (1991) benchmark: y = 10 sin(pi x1 x2) + 20 (x3 - 0.5)^2 + 10 x4 + 5 x5 + noise.

    Features are uniform on [0, 1], and those after x5 do nothing. Returns a pandas frame and y.
    """
    import pandas as pd
    from sklearn.datasets import make_friedman1

    values, y = make_friedman1(n_rows, n_features, noise=1.0, random_state=seed)
    return pd.DataFrame(values, columns=[f"x{j + 1}" for j in range(n_features)]), y


def rentals(n_rows: int = 2000, seed: int = 0) -> tuple[Any, Any]:
    """Made-up flats and their rents, with a category, a flag and missing values. Returns a pandas frame and y.

    `area` counts most, and more so in the centre. `age` has a valley, and is missing for some run-down flats.
    A high `floor` adds with a `lift` and subtracts without. `rooms` only follows `area`.
    """
    import pandas as pd

    rng = np.random.default_rng(seed)
    area, age = rng.gamma(9, 8, n_rows).round(1), rng.integers(0, 120, n_rows)
    zone, floor = rng.choice(4, n_rows, p=[0.2, 0.35, 0.3, 0.15]), rng.binomial(10, 0.3, n_rows)
    lift, is_run_down = rng.random(n_rows) < 0.5, rng.random(n_rows) < 0.08
    rent = area * np.array([17, 12, 10, 8])[zone] + 0.06 * (age - 65) ** 2 + floor * np.where(lift, 30, -25)
    X = pd.DataFrame(
        {
            "area": area,
            "rooms": np.clip(np.round(area / 25 + rng.normal(0, 0.4, n_rows)), 1, None).astype(int),
            "age": np.where(is_run_down, np.nan, age),
            "zone": pd.Categorical.from_codes(zone, ["centre", "inner", "outer", "rural"]),
            "floor": floor,
            "lift": lift,
        }
    )
    return X, pd.Series(rent - 150 * is_run_down + rng.normal(0, 50, n_rows), name="rent")
