"""The front door for a model that is fitted again on each fold of its data."""

import inspect
from functools import partial
from typing import Any, Literal

import numpy as np

from interplay.context.cross_validation import FittedFolds, TrainingData, with_folds
from interplay.engines.runner import Runner
from interplay.explainer import Explainer
from interplay.models import Task, adapt


class Refits(Explainer):
    """Answers the `Explainer`'s questions about a way of fitting, rather than about one fit. See `refits`.

    Attributes
    ----------
    estimators : the fitted model of each fold.
    held_out : for each fold, the positions in X of the rows that it was not fitted on and is examined on.
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any,
        *,
        cv: Any,
        groups: Any,
        sample_weight: Any,
        offset: Any,
        **options: Any,
    ) -> None:
        inspect.signature(Explainer).bind(
            model, X, **options
        )  # a misspelled keyword should not cost the fits
        stated = Task.stated(*map(options.get, ("task", "link", "classes", "quantiles")))
        data = TrainingData.of(X, y, sample_weight, offset, groups, options.get("feature_names"))
        folds = FittedFolds.of(model, data, cv, Runner(options["n_jobs"], options["progress"]))
        self.estimators: tuple[Any, ...] = tuple(folds.estimators)
        self.held_out: tuple[np.ndarray, ...] = tuple(folds.test)
        super().__init__(folds.estimators[0], X, y, sample_weight=sample_weight, offset=offset, **options)
        self._context = with_folds(
            self._context, folds, data, partial(adapt, stated=stated), options["engine"]
        )
        self._contexts = {"": self._context}

    def __repr__(self) -> str:
        return super().__repr__().replace("Explainer(", f"Refits({len(self.estimators)} of ", 1)


def refits(
    model: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    sample_weight: Any = None,
    offset: Any = None,
    engine: Literal["auto", "tree", "predict"] = "auto",
    n_jobs: int | None = None,
    progress: bool | Literal["auto"] = "auto",
    **options: Any,
) -> Refits:
    """Fit a model on each fold of the data, to see which of its findings would survive other training rows.

    Importance, H, curves and surfaces are means over the refits, each on its held-out rows and all on one grid.
    Their `lower` and `upper` span a 95% interval for the mean over fresh training sets. Shapley values, ICE
    curves, calibration and checks take each row's predictions from a refit that did not see it.

    Parameters
    ----------
    model : an estimator to copy and fit, or the result of scikit-learn's
        `cross_validate(..., return_estimator=True, return_indices=True)`, whose folds are then used.
    X, y : as for the `Explainer`, in memory.
    cv : a number of folds, any scikit-learn splitter, or a list of (training, held-out) positions. A number
        means what it does in scikit-learn, so the rows are not shuffled.
    groups : for each row an id, or their column in `X`. Rows of one group stay in one fold.
    sample_weight, offset : as for the `Explainer`. They are used in fitting too.
    options : the `Explainer`'s other keywords.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LinearRegression
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> found = refits(LinearRegression(), X[:, :2], 2 * X[:, 0] + X[:, 2]).importance()
    >>> found.lower > 0
    array([ True, False])
    """
    own = {"engine": engine, "n_jobs": n_jobs, "progress": progress}
    return Refits(
        model, X, y, cv=cv, groups=groups, sample_weight=sample_weight, offset=offset, **own, **options
    )
