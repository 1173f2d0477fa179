"""Which loss lets permutation importance find a classifier's real features: the choice of its default."""

import lightgbm
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from interplay import Explainer

LOSSES = {"rmse": "RMSE", "log_loss": "Log loss", "auc": "1 - AUC"}
N_REAL, N_FEATURES = 3, 8


def booster(X, y):
    return lightgbm.LGBMClassifier(n_estimators=50, num_leaves=8, learning_rate=0.05, verbose=-1).fit(X, y)


def forest(X, y):
    return RandomForestClassifier(20, max_samples=0.5, random_state=0).fit(X, y)


def rebalanced(fit):
    def fit_on_equal_classes(X, y):
        rows = np.concatenate([np.flatnonzero(y), np.flatnonzero(y == 0)[: y.sum()]])
        return fit(X[rows], y[rows])

    return fit_on_equal_classes


def logistic(X, y):
    return LogisticRegression().fit(X, y)


# The model, the rows for fitting and for measuring, and the log-odds of each class against the first.
SETTINGS = {
    "Booster, 1% events": (booster, 4000, 2000, [-5.3]),
    "Booster, half events": (booster, 300, 150, [0.0]),
    "Booster, three classes of which one is 2%": (booster, 500, 500, [0.0, -4.0]),
    "Forest with probabilities of 0, 3% events": (forest, 1500, 1500, [-4.1]),
    "Forest on rebalanced rows, 0.2% events": (rebalanced(forest), 30_000, 6000, [-6.9]),
    "Logistic regression, 1% events": (logistic, 4000, 2000, [-5.3]),
    "Logistic regression on rebalanced rows, 1% events": (rebalanced(logistic), 4000, 2000, [-5.3]),
}


def rows(rng, n_rows, intercepts):
    X = rng.normal(size=(n_rows, N_FEATURES))
    scores = np.add.outer(0.7 * X[:, :N_REAL].sum(axis=1), intercepts)
    scores = np.column_stack([np.zeros(n_rows), scores])
    y = np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)
    # An AUC needs every class, so rows that lack one are drawn again.
    return (X, y) if len(np.unique(y)) == scores.shape[1] else rows(rng, n_rows, intercepts)


def table(n_runs):
    yield f"| Setting | {' | '.join(LOSSES.values())} |"
    yield "|---" * (1 + len(LOSSES)) + "|"
    for name, (fit, n_training, n_held_out, intercepts) in SETTINGS.items():
        found = np.zeros(len(LOSSES))
        for seed in range(n_runs):
            rng = np.random.default_rng(seed)
            model = fit(*rows(rng, n_training, intercepts))
            # The real features come last, so that ties are not in their favour.
            X, y = rows(rng, n_held_out, intercepts)
            ex = Explainer(model, X, y, n_jobs=1)
            order = list(range(N_FEATURES))[::-1]
            for place, loss in enumerate(LOSSES):
                ranking = ex.importance(features=order, loss=loss).ranking()
                found[place] += np.mean(ranking[:N_REAL] >= N_FEATURES - N_REAL)
        yield f"| {name} | {' | '.join(f'{share:.0%}' for share in found / n_runs)} |"
