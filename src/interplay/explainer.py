"""The front door: binds a model to data and hands each question to its method."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from interplay.context.bind import bind, on_other_rows
from interplay.context.context import MaxRows
from interplay.context.grid_plan import plan_grids
from interplay.data.intake import column_name, column_names
from interplay.engines.runner import Runner
from interplay.errors import check_choice
from interplay.methods.diagnostics import contrasts
from interplay.methods.diagnostics.associations import feature_associations
from interplay.methods.diagnostics.calibration import calibration
from interplay.methods.diagnostics.diagnose import diagnose
from interplay.methods.effects import ale, curves, displays, surfaces
from interplay.methods.importance import kinds
from interplay.methods.importance.selection import select_features
from interplay.methods.interactions import higher
from interplay.methods.interactions.pairwise import pairwise_h
from interplay.methods.interactions.vivi import combine
from interplay.methods.shapley.explain import shapley_values
from interplay.methods.shapley.plan import Request
from interplay.methods.surrogates.additive import distill
from interplay.methods.surrogates.single_tree import describe_tree
from interplay.results.associations import Associations
from interplay.results.calibration import Calibration
from interplay.results.contrasts import Contrasts
from interplay.results.curves import Curves
from interplay.results.diagnostics import Diagnostics
from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.selection import Selection
from interplay.results.shapley import Shapley
from interplay.results.strengths import Strengths
from interplay.results.surfaces import Pairs, Surfaces, Zen
from interplay.results.surrogate import Surrogate
from interplay.results.tree import Tree
from interplay.results.vivi import Vivi

Scale = Literal["response", "link"] | None
Percentiles = tuple[float, float]


class Explainer:
    """What a fitted model has learned from a table: which features matter, how each acts, which act together.

    Parameters
    ----------
    model : anything with `predict` or `predict_proba`, a native booster, or a function from a table to
        predictions. A function receives the kind of table, columns and dtypes that `X` has.
    X : NumPy array, or pandas, polars or Dask frame. If the model knows its columns, they are matched by name and
        others are left out. It is not copied, so do not change it while you use the Explainer.
    y : the response, or its column in `X`, which then never reaches the model. Optional.
    sample_weight : a weight for each row, or their column in `X`. Weights act as repeated rows.
    offset : for each row, an offset on the link scale, such as log exposure, or their column in `X`. Tables
        passed to methods bring their own in the column of that name.
    feature_names : names for an array's columns; by default x0, x1, ...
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
        own values. By default the distinct values if there are at most `grid_resolution`, else "uniform".
        Spaced points lie between the `percentiles`. Missing gets a slot of its own.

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
        feature_names: Sequence[str] | None = None,
        categorical_features: Any = None,
        engine: Literal["auto", "tree", "predict"] = "auto",
        n_jobs: int | None = None,
        rng: Any = 0,
        progress: bool | Literal["auto"] = "auto",
    ) -> None:
        self._context = bind(
            model,
            X,
            y,
            sample_weight=sample_weight,
            offset=offset,
            feature_names=feature_names,
            categorical_features=categorical_features,
            engine=engine,
            runner=Runner(n_jobs, progress),
            rng=rng,
        )
        self._seed_text = str(rng) if isinstance(rng, int | np.integer) else f"{self._context.seed} (drawn)"

    @property
    def engine(self) -> str:
        """ "tree" or "predict"."""
        return self._context.engine.name

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that the model takes, in the order of X."""
        return tuple(self._context.number_of)

    @property
    def targets(self) -> tuple[Any, ...]:
        """The model's class labels or output names."""
        return self._context.model.targets

    def __repr__(self) -> str:
        context = self._context
        model = getattr(context.model.estimator, "__name__", type(context.model.estimator).__name__)
        shape = f"{context.n_rows:,} rows x {len(self.features)} features"
        head = f"Explainer({model}, {shape}, {self.engine} engine)"
        return "\n".join([head, *(f"Note: {note}" for note in (*context.model.notes, *context.engine.notes))])

    def importance(
        self,
        kind: str = "permutation",
        *,
        features: Any = None,
        groups: Any = None,
        loss: Any = None,
        n_repeats: int | None = None,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
        **options: Any,
    ) -> Importance:
        """How much each feature matters, in the sense that `kind` names. Larger is always more.

        Parameters
        ----------
        kind : one of these, or the name of a measure that the model carries, such as XGBoost's "cover".

            "permutation": the rise in a loss when the feature is shuffled; without `y`, the root mean square
            change in the prediction. Options: `loss`, `n_repeats` (5), `ratio`, `conditional` (shuffle among
            similar rows) and `out_of_bag` ("auto" uses out-of-bag predictions on a bagged model's training
            rows, because shuffling rows that a model has memorised makes noise look important).

            "shapley": the mean absolute Shapley value. Option: `background`.

            "oob": Breiman's rise in each tree's error on its out-of-bag rows. Options: `n_repeats`, `scaled`.

            "impurity": the total gain of the splits; for a forest, per tree. Option: `normalize` for shares.

            "competing": a single tree's gains, with those of the runners-up at each split. Options:
            `n_competitors` (4), `normalize`.

            "pd": how much the partial dependence curve moves. Options: `measure` ("variance" or "slopes"),
            `grid`, `grid_resolution`, `percentiles`.
        groups : a dict from names to lists of features that count as one.
        loss : "rmse" (the default), "mse", "mae", "log_loss", "brier", "poisson", "gamma", "auc", a
            scikit-learn scorer or its name, or a function of (y_true, y_pred).
        """
        shared = {"scale": scale, "target": target, "max_rows": max_rows}
        return kinds.importance(
            self._context, kind, features, groups, shared, {"loss": loss, "n_repeats": n_repeats, **options}
        )

    def select(
        self,
        X: Any,
        y: Any,
        *,
        fdr: float = 0.1,
        loss: Any = "mse",
        n_repeats: int = 10,
        groups: Any = None,
        sample_weight: Any = None,
        offset: Any = None,
        target: Any = None,
    ) -> Selection:
        """The features that add something given the others, at a false discovery rate of at most `fdr`.

        `X` and `y` must be rows that the model was not fitted to. Two copies of one feature add nothing given
        each other, so test such features as `groups`. For simply the top k, use `importance().top(k)`.
        """
        held_out = on_other_rows(self._context, X, y, sample_weight, offset)
        return select_features(held_out, self._context.players(groups), fdr, loss, n_repeats, target)

    def associations(self, features: Any = None) -> Associations:
        """How the features depend on each other in X, clustered. Its `groups()` suit `groups=` elsewhere."""
        return feature_associations(self._context, self._context.features(features))

    def tree(self, index: int = 0, *, max_depth: int = 3, target: Any = None) -> Tree:
        """One of the model's trees, with its splits in the names and units of X."""
        return describe_tree(self._context, index, max_depth, target)

    def interactions(
        self,
        features: Any = None,
        *,
        normalize: bool = False,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Interactions:
        """Friedman's H for each pair: the standard deviation over the rows of PD_jk - PD_j - PD_k.

        It is in the units of the prediction. `normalize` divides it by the standard deviation of PD_jk,
        which flatters weak pairs. Dependence between two features inflates their H: see `association`.
        """
        return pairwise_h(
            self._context, features, normalize=normalize, scale=scale, target=target, max_rows=max_rows
        )

    def total_interaction(
        self, *, normalize: bool = True, scale: Scale = None, target: Any = None, max_rows: MaxRows = "auto"
    ) -> Strengths:
        """How far the model is from the sum of its partial dependence curves. See the result's `share`."""
        return higher.total_h(
            self._context, self._context.output(scale, target, "additive"), normalize, max_rows
        )

    def overall_interactions(
        self,
        features: Any = None,
        *,
        normalize: bool = False,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Strengths:
        """For each feature, H with all others together: the standard deviation of f - PD_j - PD_others."""
        context = self._context
        return higher.overall_h(
            context,
            context.features(features),
            context.output(scale, target, "additive"),
            normalize,
            max_rows,
        )

    def three_way_interactions(
        self,
        features: Any = None,
        *,
        top: int = 5,
        normalize: bool = False,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Strengths:
        """H of what three features do together beyond their pairs.

        `features` is a list of triples, or of features to take all triples of. By default those are the `top`
        features by overall H.
        """
        output = self._context.output(scale, target, "additive")
        return higher.three_way_h(self._context, features, top, output, normalize, max_rows)

    def vivi(
        self,
        features: Any = None,
        *,
        importance: str = "permutation",
        loss: Any = None,
        n_repeats: int | None = None,
        normalize: bool = False,
        reorder: bool = True,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Vivi:
        """One matrix with `importance` of any kind on the diagonal and `interactions` off it.

        A requested column that the model does not take gets NaN. `reorder` puts strong features first and
        those that interact side by side.
        """
        names = (
            self.features
            if features is None
            else column_names(features, self._context.whole.names, "features")
        )
        taken = None if features is None else [name for name in names if name in self.features] or names
        shared: dict[str, Any] = {"scale": scale, "target": target, "max_rows": max_rows}
        # A loss compares responses, whatever the scale of H, and some kinds have no targets.
        own = shared | {"scale": None} if importance == "permutation" else shared
        own = {name: own[name] for name in kinds.options_of(self._context, importance) if name in own}
        diagonal = self.importance(importance, features=taken, loss=loss, n_repeats=n_repeats, **own)
        matrix = combine(names, diagonal, self.interactions(taken, normalize=normalize, **shared))
        return matrix.reorder() if reorder else matrix

    def partial_dependence(
        self,
        features: Any = None,
        *,
        grid: Any = None,
        grid_resolution: int = 50,
        percentiles: Percentiles = (0.01, 0.99),
        center: Any = False,
        approx: bool = False,
        by: Any = None,
        by_bins: int | None = None,
        background: Any = None,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Curves:
        """The mean prediction with a feature set to each grid value in every row.

        With dependent features this asks the model about rows unlike any real one; `ale` does not.

        Parameters
        ----------
        center : True subtracts the value at the first grid point. A dict such as `{"age": 40}` gives some
            features another centre, anywhere within their grid.
        approx : use one typical row (see `exemplar`) in place of all rows. Fast, and wrong in shape for a
            feature that interacts.
        by : a column of X, or a label for each row, to get a curve for each segment. Numbers with more than
            8 values are cut into 4 quantile bins, or into `by_bins`.
        background : the rows to average over, as a table or a mask over X. It is never sampled.
        """
        context = self._context
        plan = plan_grids(
            context, context.features(features), grid, grid_resolution, percentiles, curves.MOST_LEVELS
        )
        return curves.dependence_curves(
            context,
            plan,
            context.output(scale, target, "response"),
            center=center,
            approx=approx,
            by=by,
            by_bins=by_bins,
            background=background,
            max_rows=max_rows,
        )

    def ice(
        self,
        features: Any = None,
        *,
        n_curves: int | None = 100,
        rows: Any = None,
        grid: Any = None,
        grid_resolution: int = 50,
        percentiles: Percentiles = (0.01, 0.99),
        center: Any = False,
        approx: bool = False,
        by: Any = None,
        by_bins: int | None = None,
        background: Any = None,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Curves:
        """`partial_dependence`, with some rows' own curves. Curves that are not parallel interact.

        Parameters
        ----------
        n_curves : how many rows to draw at random, in each segment; None for all.
        rows : the positions of the rows, or a mask, in place of a random draw.
        """
        context = self._context
        plan = plan_grids(
            context, context.features(features), grid, grid_resolution, percentiles, curves.MOST_LEVELS
        )
        return curves.dependence_curves(
            context,
            plan,
            context.output(scale, target, "response"),
            center=center,
            approx=approx,
            by=by,
            by_bins=by_bins,
            background=background,
            max_rows=max_rows,
            ice=curves.IceRequest(n_curves, rows),
        )

    def ale(
        self,
        features: Any = None,
        *,
        n_bins: int | None = None,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Curves:
        """Accumulated local effects: move each row across its own quantile bin only, and add up the changes.

        Curves are centred on the data. `n_bins` defaults to between 10 and 40, more for more distinct values.
        Unordered levels are put in order of similarity. The standard error comes from the spread within bins.
        """
        context = self._context
        return ale.ale_curves(
            context, context.features(features), context.output(scale, target, "response"), n_bins, max_rows
        )

    def surfaces(
        self,
        pairs: Any = None,
        *,
        method: Literal["pd", "ale"] = "pd",
        grid: Any = None,
        grid_resolution: int = 20,
        percentiles: Percentiles = (0.01, 0.99),
        n_bins: int | None = None,
        hull: bool = False,
        approx: bool = False,
        background: Any = None,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Surfaces:
        """The effect of pairs of features: one pair, a list of them, or all.

        Parameters
        ----------
        method : "pd" gives the mean prediction on a grid. "ale" gives only what the pair adds to the two
            features' own effects, on `n_bins` quantile bins.
        hull : give NaN for combinations that lie outside the data.
        """
        check_choice("method", method, ("pd", "ale"))
        context = self._context
        numbers, output = surfaces.feature_pairs(context, pairs), context.output(scale, target, "response")
        if method == "ale":
            if grid is not None or approx or background is not None:
                raise ValueError(
                    "ALE takes its bins from the data: use n_bins, not grid, approx or background."
                )
            return ale.ale_surfaces(context, numbers, output, n_bins, hull, max_rows)
        if n_bins is not None:
            raise ValueError("n_bins is for method='ale'. For partial dependence, use grid_resolution.")
        used = list(dict.fromkeys(j for pair in numbers for j in pair))
        plan = plan_grids(context, used, grid, grid_resolution, percentiles, surfaces.MOST_LEVELS)
        return surfaces.dependence_surfaces(
            context, numbers, plan, output, hull=hull, approx=approx, background=background, max_rows=max_rows
        )

    def pairs(
        self,
        features: Any = None,
        *,
        n_curves: int | None = 30,
        grid: Any = None,
        grid_resolution: int = 20,
        percentiles: Percentiles = (0.01, 0.99),
        hull: bool = False,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Pairs:
        """The pairs matrix: ICE on the diagonal, surfaces above it and the data below.

        By default all features or, of more than 10, the 6 with the strongest curves.
        """
        context, output = self._context, self._context.output(scale, target, "response")
        numbers, notes = displays.matrix_features(context, features, output)
        plan = plan_grids(context, numbers, grid, grid_resolution, percentiles, surfaces.MOST_LEVELS)
        plan.notes.extend(notes)
        return displays.pairs_matrix(context, plan, output, n_curves, hull, max_rows)

    def zen(
        self,
        path: Any = None,
        *,
        grid: Any = None,
        grid_resolution: int = 20,
        percentiles: Percentiles = (0.01, 0.99),
        hull: bool = False,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Zen:
        """Surfaces of consecutive features, to be drawn in a zigzag where neighbours share an axis.

        `path` is a list of features, several lists (as from `Vivi.zen_path`), or "all". By default it runs
        through the strongest pairs, strongest first.
        """
        context, output = self._context, self._context.output(scale, target, "response")
        paths = displays.zen_paths(context, path, target, max_rows)
        used = list(dict.fromkeys(j for part in paths for j in part))
        plan = plan_grids(context, used, grid, grid_resolution, percentiles, surfaces.MOST_LEVELS)
        return displays.zen(context, paths, plan, output, hull, max_rows)

    def shapley(
        self,
        X: Any = None,
        *,
        rows: Any = None,
        offset: Any = None,
        background: Any = None,
        groups: Any = None,
        interactions: bool = False,
        method: Literal["auto", "enumerate", "sample"] = "auto",
        tolerance: float | None = None,
        budget: int | None = None,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Shapley:
        """Each feature's share of the gap between a row's prediction and the background's mean prediction.

        These are interventional Shapley values, the Quantitative Input Influence of Datta et al. (2016).
        They default to the scale on which the model adds up, where they are exact for trees.

        Parameters
        ----------
        X, rows : the rows to explain, as a table or as positions or a mask in the Explainer's. By default
            all of those, or a sample if that would take too long.
        offset : of the rows of `X`, if they are not in a column.
        background : the comparison group, as a table or a mask; by default the data. If given, never cut.
        groups : a dict from names to lists of features that each play as one.
        interactions : also compute each pair's Shapley interaction index.
        method : "auto" reads the trees, or enumerates the coalitions if that is cheap, or else samples.
        tolerance : when sampling, the standard error to reach; by default 0.5% of the predictions' spread.
        budget : when sampling, the most predictions to spend on each row.
        """
        request = Request(
            X, rows, background, groups, interactions, method, tolerance, budget, max_rows, offset
        )
        return shapley_values(self._context, request, self._context.output(scale, target, "additive"))

    def shapley_frame(
        self,
        *,
        background: Any = None,
        groups: Any = None,
        tolerance: float | None = None,
        budget: int | None = None,
        scale: Scale = None,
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

        request = Request(background=background, groups=groups, tolerance=tolerance, budget=budget)
        return shapley_frame(self._context, request, self._context.output(scale, target, "additive"))

    def distill(
        self,
        features: Any = None,
        *,
        sparse: bool = False,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Surrogate:
        """An additive model of this one's predictions: a non-negative weighted sum of centred PD curves.

        It predicts without the model, and its `fidelity` says how well. `sparse` drops the features that
        cross-validation finds no use for.
        """
        context = self._context
        return distill(
            context, context.features(features), context.output(scale, target, "response"), sparse, max_rows
        )

    def diagnose(
        self,
        features: Any = None,
        *,
        monotone: Mapping[Any, str | int] | None = None,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Diagnostics:
        """Where not to trust the curves: extrapolation, PD against ALE, cliffs, thin levels, monotonicity.

        `monotone` gives features a direction to check: "increasing" or 1, "decreasing" or -1.
        """
        output = self._context.output(scale, target, "response")
        return diagnose(self._context, features, monotone, output, max_rows)

    def calibration(self, features: Any = None, *, n_bins: int = 10, target: Any = None) -> Calibration:
        """The mean of y against the mean prediction, in each level or quantile bin, and where missing.

        Unlike partial dependence, it changes no row. On the rows that a model was fitted to, it flatters.
        """
        context = self._context
        return calibration(
            context, context.features(features), context.output(None, target, "response"), n_bins
        )

    def contrasts(
        self,
        features: Any = None,
        *,
        by: Any,
        by_bins: int | None = None,
        scale: Scale = None,
        target: Any = None,
        max_rows: MaxRows = "auto",
    ) -> Contrasts:
        """The features whose partial dependence has another shape in a segment than elsewhere, ranked.

        `by` is as in `partial_dependence`. By default its own column is not among the features.
        """
        context = self._context
        if features is None and np.ndim(by) == 0:
            own = column_name(by, context.whole.names, "by")
            features = [name for name in self.features if name != own] or None
        spacing = (contrasts.RESOLUTION, (0.01, 0.99), contrasts.MOST_LEVELS)
        plan = plan_grids(context, context.features(features), None, *spacing)
        side = contrasts.Side(context, plan, context.output(scale, target, "response"))
        return contrasts.between_segments(side, by, by_bins, max_rows)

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
    ) -> Path:
        """Write one offline HTML file that says what the model has learned and where not to trust it.

        If this fails or is interrupted, a file that was at `path` stays as it was.

        Parameters
        ----------
        by : a column of X, or a label for each row, to compare segments.
        monotone : directions to check, as in `diagnose`.
        notes : sentences to show at the top, such as how the model was fitted.
        max_features : how many of the most important features get a panel; by default 15, or fewer for
            several targets. The tables hold them all.
        """
        from interplay.report import write_report

        return write_report(
            path,
            self,
            None,
            title=title,
            by=by,
            monotone=monotone,
            target=target,
            notes=notes,
            max_features=max_features,
        )
