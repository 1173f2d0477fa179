"""How often the 95% intervals of our own sampling, and those of calibration, hold the truth."""

import numpy as np
from scipy.special import expit

from interplay import Explainer
from interplay.results.info import Z_95


def rare_events(X):
    return expit(X[:, 0] + 0.5 * X[:, 1] + 0.5 * X[:, 0] * X[:, 2] - 5.3)


def product(X):
    return X[:, 0] + X[:, 0] * X[:, 1] + np.sin(X[:, 2]) * X[:, 1] + X[:, 0] * X[:, 1] * X[:, 2]


def uneven(rng, n_rows):
    return rng.lognormal(0, 1, n_rows)


def bounds(result):
    return np.ravel(result.lower), np.ravel(result.upper)


def sampling_coverage(model, is_weighted, n_runs):
    """The rows stay the same, and only the seed of the sampling changes."""
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(1000, 3)), uneven(rng, 1000) if is_weighted else None
    y = 1.0 * (rng.random(1000) < model(X)) if model is rare_events else model(X) + rng.normal(size=1000)
    grid, background, pairs = {0: [-1.0, 0.5, 2.0]}, X[:40], np.triu_indices(3, 1)

    def explainer(seed):
        return Explainer(model, X, y, sample_weight=weights, n_jobs=1, rng=seed)

    whole = explainer(n_runs)
    truths = [
        whole.importance(n_repeats=2000, max_rows=None).values,
        whole.partial_dependence(0, grid=grid, max_rows=None)["x0"].values,
        whole.interactions(max_rows=None).values[pairs],
        whole.shapley(X[:3], background=background, method="enumerate").values.ravel(),
    ]
    covered = []
    for ex in map(explainer, range(n_runs)):
        values = ex.shapley(X[:3], background=background, method="sample")
        h = ex.interactions(max_rows=200)
        intervals = [
            bounds(ex.importance()),
            bounds(ex.partial_dependence(0, grid=grid, max_rows=300)["x0"]),
            (h.lower[pairs], h.upper[pairs]),
            [np.ravel(values.values + sign * (Z_95 * values.std_error + 1e-12)) for sign in (-1, 1)],
        ]
        covered.append(
            [
                np.mean((low <= truth) & (truth <= high))
                for truth, (low, high) in zip(truths, intervals, strict=True)
            ]
        )
    return np.mean(covered, axis=0)


def events(rng, mean):
    return 1.0 * (rng.random(len(mean)) < mean)


def claims(rng, mean):
    return rng.gamma(2.0 * rng.poisson(mean), 0.5)


# The true mean of the response, and a draw of it.
RESPONSES = {
    "1% events": (rare_events, events),
    "half events": (lambda X: expit(2 * X[:, 0]), events),
    "counts, mostly 0": (lambda X: np.exp(0.5 * X[:, 0] - 3), lambda rng, mean: rng.poisson(mean)),
    "claim amounts, mostly 0": (lambda X: np.exp(0.5 * X[:, 0] - 3), claims),
    "skewed amounts": (
        lambda X: np.exp(0.5 * X[:, 0]),
        lambda rng, mean: mean * rng.exponential(size=len(mean)),
    ),
    "normal errors": (product, lambda rng, mean: rng.normal(mean)),
}


def calibration_coverage(mean, draw, is_weighted, n_runs):
    """The model is right, so each bin's mean prediction is its true mean."""
    covered = []
    for seed in range(n_runs):
        rng = np.random.default_rng(seed)
        X, weights = rng.normal(size=(1000, 3)), uneven(rng, 1000) if is_weighted else None
        parts = Explainer(mean, X, draw(rng, mean(X)), sample_weight=weights, n_jobs=1).calibration().parts
        covered += [(one.lower <= one.predicted) & (one.predicted <= one.upper) for one in parts.values()]
    return np.mean(covered)


def table(n_runs):
    yield "| Interval | Setting | Equal weights | Lognormal weights |"
    yield "|---|---|---|---|"
    for setting, model in {"products of features": product, "1% events": rare_events}.items():
        found = [sampling_coverage(model, is_weighted, 2 * n_runs) for is_weighted in (False, True)]
        names = (
            "Permutation importance",
            "Sampled partial dependence",
            "Sampled H",
            "Sampled Shapley values",
        )
        for name, *shares in zip(names, *found, strict=True):
            yield f"| {name} | {setting} | {shares[0]:.1%} | {shares[1]:.1%} |"
    for setting, response in RESPONSES.items():
        shares = [calibration_coverage(*response, is_weighted, n_runs) for is_weighted in (False, True)]
        yield f"| Calibration | {setting} | {shares[0]:.1%} | {shares[1]:.1%} |"
