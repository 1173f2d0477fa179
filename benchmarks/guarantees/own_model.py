"""Which form the command line keeps for its own model, where the true form is known."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import expit

from interplay.cli.own_model.choice import choose
from interplay.cli.own_model.sample import LearningRows

FORMS = ("constant", "additive", "full")


def nothing(X):
    return 0 * X.a


def curves(X):
    return X.a + np.sin(2 * X.b) + X.c.abs() - 0.8


def weak(X):
    return 0.25 * X.a


def faint(X):
    return 0.1 * X.a


def curves_and_pair(X):
    return curves(X) + 0.8 * X.a * X.d


def pair_alone(X):
    return X.a * X.b


def numbers(score, rng):
    return rng.normal(score)


def precise_numbers(score, rng):
    return rng.normal(score, 0.1)


def amounts(score, rng):
    return np.exp(rng.normal(score, 0.5))


def counts(score, rng):
    return rng.poisson(np.exp(0.6 * score))


def two_classes(score, rng):
    return rng.random(len(score)) < expit(1.5 * score)


def parted_classes(score, rng):
    return score > 0


def rare_events(score, rng):
    return rng.random(len(score)) < expit(score - 3.9)


def three_classes(score, rng):
    return np.argmax(np.outer(score, [-1, 0, 1]) + rng.gumbel(size=(len(score), 3)), axis=1)


def setting(truth, response, n_rows, correlation=0.0, weighted=False):
    """Six normal features, of which neighbours have this correlation."""

    def draw(rng):
        covariance = correlation ** np.abs(np.subtract.outer(range(6), range(6)))
        X = pd.DataFrame(rng.multivariate_normal(np.zeros(6), covariance, n_rows), columns=[*"abcdef"])
        y = response(truth(X).to_numpy(), rng)
        weights = rng.lognormal(0, 0.7, n_rows) if weighted else None
        return LearningRows(
            X, y, weights, None, response in (two_classes, parted_classes, rare_events, three_classes)
        )

    return draw


SETTINGS = {
    "Noise: numbers": setting(nothing, numbers, 450),
    "Noise: 2% events, weights": setting(nothing, rare_events, 1000, weighted=True),
    "Noise: three classes": setting(nothing, three_classes, 60),
    "One effect, of 6% of the variance": setting(weak, numbers, 750),
    "One effect, of 1% of the variance": setting(faint, numbers, 3000),
    "Additive: numbers with little noise, correlated": setting(curves, precise_numbers, 450, 0.8),
    "Additive in the log: amounts": setting(curves, amounts, 450),
    "Additive in the log: counts, weights": setting(curves, counts, 450, weighted=True),
    "Additive in the log-odds: two classes, correlated": setting(curves, two_classes, 750, 0.8),
    "Additive: two classes without noise": setting(curves, parted_classes, 300),
    "A pair and no curves: numbers": setting(pair_alone, numbers, 450),
    "Curves and a pair: counts": setting(curves_and_pair, counts, 600),
    "Curves and a pair: two classes, weights": setting(curves_and_pair, two_classes, 1500, weighted=True),
    "Curves and a pair: three classes": setting(curves_and_pair, three_classes, 1000),
}


def forms_kept(draw, seeds):
    return Counter(choose(draw(np.random.default_rng(seed)), seed).form for seed in seeds)


def table(n_runs):
    yield "| Truth | Training rows | Constant | Additive | Full |\n|---|---|---|---|---|"
    for name, draw in SETTINGS.items():
        kept = forms_kept(draw, range(n_runs))
        shares = " | ".join(f"{kept[form] / n_runs:.0%}" for form in FORMS)
        yield f"| {name} | {len(draw(np.random.default_rng(0)).y):,} | {shares} |"
