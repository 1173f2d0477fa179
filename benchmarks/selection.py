"""python -m benchmarks.selection: the false discovery rate of `select`, by simulation."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from interplay import Explainer

N_RUNS, N_ROWS, FDR = 100, 500, 0.1


def copies(correlation):
    return lambda signal, rng: (
        correlation * signal + np.sqrt(1 - correlation**2) * rng.normal(size=signal.shape)
    )


def linear(signal):
    return 2 * signal.sum(axis=1)


# How five useless features follow from five real ones, and how y does.
SETTINGS = {
    "Independent": (copies(0), linear),
    "Copies with correlation 0.9": (copies(0.9), linear),
    "Copies with correlation 0.99": (copies(0.99), linear),
    "Noisy squares, and y depends on the squares": (
        lambda signal, rng: signal**2 + 0.5 * rng.normal(size=signal.shape),
        lambda signal: (signal**2).sum(axis=1),
    ),
    "Noisy products of two, and y depends on the products": (
        lambda signal, rng: signal * np.roll(signal, 1, axis=1) + 0.3 * rng.normal(size=signal.shape),
        lambda signal: 2 * (signal * np.roll(signal, 1, axis=1)).sum(axis=1),
    ),
    "Noisy waves, sin 3x, and y depends on the waves": (
        lambda signal, rng: np.sin(3 * signal) + 0.3 * rng.normal(size=signal.shape),
        lambda signal: 2 * np.sin(3 * signal).sum(axis=1),
    ),
    "Noise whose spread is a real feature's size, and y depends on that size": (
        lambda signal, rng: np.abs(signal) * rng.normal(size=signal.shape),
        lambda signal: 3 * np.abs(signal).sum(axis=1),
    ),
}


def draw(setting, rng):
    nulls, response = setting
    signal = rng.normal(size=(N_ROWS, 5))
    return np.hstack([signal, nulls(signal, rng)]), response(signal) + rng.normal(size=N_ROWS)


if __name__ == "__main__":
    print("| The five useless features | False discovery rate | Real features found |\n|---|---|---|")
    for name, setting in SETTINGS.items():
        shares = []
        for seed in range(N_RUNS):
            rng = np.random.default_rng(seed)
            X, y = draw(setting, rng)
            model = RandomForestRegressor(50, max_features=3, random_state=seed).fit(X, y)
            chosen = Explainer(model, X, rng=seed).select(*draw(setting, rng), fdr=FDR).q_values <= FDR
            shares.append([chosen[5:].sum() / max(chosen.sum(), 1), chosen[:5].mean()])
        print("| {} | {:.3f} | {:.0%} |".format(name, *np.mean(shares, axis=0)), flush=True)
