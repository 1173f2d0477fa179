"""The front doors: one model bound to its data, and several such models side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import narwhals.stable.v2 as nw

from interplay.context.bind import as_peers, bind
from interplay.context.budget import ShapleyEffort
from interplay.engines.runner import Runner
from interplay.methods.diagnostics.associations import feature_associations
from interplay.methods.surrogates.single_tree import describe_tree
from interplay.models.tasks import LinkName, Task, TaskName
from interplay.questions import Answers, OneResult, Questions, ResultPerModel, ScaleName, only_result
from interplay.results.associations import Associations
from interplay.results.compared import Compared
from interplay.results.tree import Tree


class _QuestionsAndReport(Questions[Answers]):
    """Adds the report, which itself asks the questions."""

    def report(
        self,
        path: str | PathLike[str],
        *,
        title: str | None = None,
        by: Any = None,
        monotone: Mapping[Any, str | int] | None = None,
        target: Any = None,
        notes: str | Sequence[str] = (),
        max_features: int | None = None,
        min_rows: int = 10,
    ) -> Path:
        """Write one offline HTML file that says what the model has learned and where not to trust it.

        If this fails or is interrupted, a file that was at `path` stays as it was. For compared models it is
        the first one's report, with every model's diagnostics and where the others depart from it.

        Parameters
        ----------
        by : a column of X, or a label for each row, to compare segments.
        monotone : directions to check, as in `diagnose`.
        notes : sentences to show at the top, such as how the model was fitted.
        max_features : how many of the most important features get a full panel; by default 15, or fewer for
            several targets. The others get one curve each, up to 200 features in all.
        min_rows : the fewest rows that a level, bin, segment, point or line of the page may stand for, so that it
            can be passed on. 1 shows single rows, for private use.
        """
        from interplay.report.build import write_report

        options = {"by": by, "monotone": monotone, "target": target, "max_features": max_features}
        return write_report(path, self._contexts, title=title, notes=notes, min_rows=min_rows, **options)


class Explainer(_QuestionsAndReport[OneResult]):
    """What a fitted model has learned from a table: which features matter, how each acts, which act together.

    Parameters
    ----------
    model : anything with `predict` or `predict_proba`, a native booster, or a function from a table to
        predictions. A function receives the kind of table, columns and dtypes that `X` has.
    X : NumPy array, SciPy sparse matrix, or pandas, polars or Dask frame. If the model knows its columns, they
        are matched by name and others are left out.
        It is not copied, so do not change it while you use the Explainer.
    y : the response, or its column in `X`, which then never reaches the model. Optional.
    sample_weight : a weight for each row, or their column in `X`. Estimates take them as repeated rows,
        and errors as sampling weights: a heavy row is still one observation.
    offset : for each row, an offset on the link scale, such as log exposure, or their column in `X`. Tables
        passed to methods bring their own in the column of that name.
    task : what the model predicts, if it does not say so itself, as a function does not: "regression", "count",
        "classes", "quantiles", "survival" (a risk), "ranking", "anomaly" (higher if more anomalous) or "clusters".
    link : the scale on which such a model adds up: "identity", "log" or "logit". An offset and `scale="link"` need it.
    classes : the labels of its classes, in the order of its outputs.
    quantiles : the level of each of its outputs, such as [0.1, 0.5, 0.9].
    query_groups : for a ranker, the id of each row's query, or their column in `X`.
    feature_names : names for an array's columns; by default x0, x1, ...
    display_names, units : dicts from columns to the names and units that plots show, such as {"area": "m²"}.
    categorical_features : numeric columns to treat as categories.
    engine : "tree" reads the model's trees, "predict" calls the model, and "auto" prefers "tree".
    n_jobs : threads. None uses every core for our own kernels, and calls the model from one thread.
    rng : a seed or generator, consumed once. Results do not depend on `n_jobs` or on the order of calls.
    progress : whether to show progress; "auto" does for long work in a terminal or notebook.

    Notes
    -----
    These keywords mean the same in every method.

    scale : "response" (probability, expected value) or "link" (log-odds, log). Each prediction is
        transformed, then averaged. Curves and surfaces default to the response; H to the scale on which the
        model adds up.
    target : a class label or output name. By default the second class of two, or else all.
    max_rows : "auto" uses every row while the work fits a budget, and otherwise a seeded sample with a
        standard error. None uses every row, and a number at most that many.
    grid : "uniform", "quantile", "splits" (every split of a tree model), or a dict that gives features their
        own values. By default the distinct values if there are at most `grid_resolution`, else "uniform", or
        quantiles for a skewed feature. Spaced points lie between the `percentiles`. Missing gets a slot of its own.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    >>> ex = Explainer(lambda X: X[:, 0] + X[:, 1] + X[:, 0] * X[:, 1], X)
    >>> ex.partial_dependence()["x0"].values
    array([-1.,  1.])
    >>> float(ex.interactions()["x0", "x1"])
    1.0
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        offset: Any = None,
        task: TaskName | None = None,
        link: LinkName | None = None,
        classes: Any = None,
        quantiles: Any = None,
        query_groups: Any = None,
        feature_names: Sequence[str] | None = None,
        display_names: Mapping[Any, str] | None = None,
        units: Mapping[Any, str] | None = None,
        categorical_features: Any = None,
        engine: Literal["auto", "tree", "predict"] = "auto",
        n_jobs: int | None = None,
        rng: Any = 0,
        progress: bool | Literal["auto"] = "auto",
    ) -> None:
        binder: Any = bind
        if nw.dependencies.is_dask_dataframe(X):
            from interplay.context.dask.sampling import bind_frame

            binder = bind_frame
        context = binder(
            model,
            X,
            y,
            sample_weight=sample_weight,
            offset=offset,
            feature_names=feature_names,
            categorical_features=categorical_features,
            query_groups=query_groups,
            task=Task.stated(task, link, classes, quantiles),
            engine=engine,
            runner=Runner(n_jobs, progress),
            rng=rng,
        )
        context = replace(context, naming=context.naming_with(display_names, units))
        super().__init__({"": context}, only_result)

    @property
    def engine(self) -> str:
        """How the model is asked: "tree" or "predict"."""
        return self._context.engine.name

    @property
    def task(self) -> str | None:
        """What the model predicts, as a value of `task`; None if that is unknown."""
        return self._context.model.task.name

    @property
    def targets(self) -> tuple[Any, ...]:
        """The model's class labels, quantiles, clusters or output names."""
        return self._context.model.targets

    def __repr__(self) -> str:
        context = self._context
        model = getattr(context.model.estimator, "__name__", type(context.model.estimator).__name__)
        shape = f"{context.every_row.n_rows:,} rows x {len(self.features)} features"
        head = f"Explainer({model}, {shape}, {self.engine} engine)"
        return "\n".join([head, *(f"Note: {note}" for note in (*context.model.notes, *context.engine.notes))])

    def associations(self, features: Any = None) -> Associations:
        """How the features depend on each other in X, clustered. Its `groups()` suit `groups=` elsewhere."""
        return self._ask(feature_associations, self._resolve(features))

    def tree(self, index: int = 0, *, max_depth: int = 3, target: Any = None) -> Tree:
        """One of the model's trees, with its splits in the names and units of X."""
        return self._ask(describe_tree, self._of_whole_model(None, target, "auto"), index, max_depth)

    def shapley_frame(
        self,
        *,
        background: Any = None,
        groups: Any = None,
        tolerance: float | None = None,
        budget: int | None = None,
        scale: ScaleName = None,
        target: Any = None,
    ) -> Any:
        """For a Dask frame as X: the Shapley values of every row, as a lazy Dask frame with the same index.

        It has a column for each feature and one for the base, and with several targets these for each.
        Options are those of `shapley`; the default background is a sample of X.
        """
        if self._context.partitions is None:
            raise ValueError(
                "shapley_frame() is for a Dask frame. For a table in memory, use shapley().to_frame()."
            )
        from interplay.methods.shapley.dask_frame import shapley_frame

        queries = self._of_whole_model(scale, target, "auto", groups=groups, background=background)
        return self._ask(shapley_frame, queries, ShapleyEffort(tolerance=tolerance, budget=budget))


class Comparison(_QuestionsAndReport[ResultPerModel]):
    """Several models that answer the `Explainer`'s questions, each with a result for every model, by name.

    The scale is the response, unless all the models add up on the same link and the method defaults to it.
    Grids, the seed and the frame library are those of the first model. A model that does not take a
    feature has no result for it.
    """

    def __init__(
        self,
        explainers: Mapping[str, Explainer],
        *,
        display_names: Mapping[Any, str] | None = None,
        units: Mapping[Any, str] | None = None,
    ) -> None:
        if not isinstance(explainers, Mapping) or not all(
            isinstance(ex, Explainer) for ex in explainers.values()
        ):
            raise TypeError(
                "compare takes a dict from names to Explainers: compare({'a': Explainer(model, X), ...})."
            )
        if len({str(name) for name in explainers}) < max(2, len(explainers)):
            raise ValueError("compare needs at least two explainers, with different names.")
        self.explainers = {str(name): explainer for name, explainer in explainers.items()}
        peers = as_peers({name: one._context for name, one in self.explainers.items()})
        inherited = reduce(or_, (one._context.naming for one in reversed(self.explainers.values())))
        naming = replace(next(iter(peers.values())), naming=inherited).naming_with(display_names, units)
        super().__init__({name: replace(one, naming=naming) for name, one in peers.items()}, Compared.of)

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {explainer!r}" for name, explainer in self.explainers.items())


def compare(
    explainers: Mapping[str, Explainer],
    *,
    display_names: Mapping[Any, str] | None = None,
    units: Mapping[Any, str] | None = None,
) -> Comparison:
    """Put the same questions to several models' explainers, and get a result for each model, by name.

    `display_names` and `units` add to those of the explainers, among which the first has the last word.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.array([[0.0], [1.0]])
    >>> both = compare({"old": Explainer(lambda X: X[:, 0], X), "new": Explainer(lambda X: 3 * X[:, 0], X)})
    >>> both.partial_dependence()["new"]["x0"].values
    array([0., 3.])
    """
    return Comparison(explainers, display_names=display_names, units=units)
