"""What the engines know of any model."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np

from interplay.data.table import Table
from interplay.errors import check_choice, keyword
from interplay.models.ensemble import Ensemble
from interplay.models.inputs import ColumnMatch, count_rows
from interplay.models.levels import FittedLevels, unseen_notes
from interplay.models.outputs import heads
from interplay.models.outputs.heads import Head
from interplay.models.outputs.output import Output, make_output, output_names, target_places
from interplay.models.predictions import as_scores, plain_labels
from interplay.models.tasks import Task

_N_SAMPLE_ROWS = 7

TreeKind = Literal["tree", "forest", "boosted"]


class OutOfBag(ABC):
    """The members of a bagged model, and the training rows that each never saw.

    Attributes
    ----------
    mask : (n_estimators, n_rows), True where a training row was not drawn for an estimator.
    source : for each column of `inputs`, the model's column that feeds it; None if a pipeline mixes them.
    """

    mask: np.ndarray
    source: np.ndarray | None

    @abstractmethod
    def inputs(self, native: Any) -> np.ndarray:
        """The array or sparse matrix that the ensemble hands to its members."""

    @abstractmethod
    def member_columns(self, index: int) -> np.ndarray:
        """The columns of `inputs` that one member tests."""

    @abstractmethod
    def member_raw(self, index: int, inputs: np.ndarray) -> np.ndarray:
        """One member's own predictions (rows, n_raw) for rows of `inputs`. The model's are their mean."""

    def raw_sum(self, native: Any, rows: np.ndarray) -> np.ndarray:
        """For each row of `native`, the summed raw predictions of the estimators that never saw `rows[i]`.

        Returns (len(rows), n_raw); 0 for a row that every estimator drew.
        """
        inputs = self.inputs(native)
        total = np.zeros((len(rows), self.member_raw(0, inputs[:1]).shape[1]))
        for index, is_unseen in enumerate(self.mask):
            unseen = np.flatnonzero(is_unseen.take(rows))
            if len(unseen):
                total[unseen] += self.member_raw(index, inputs[unseen])
        return total


class Model(ABC):
    """A fitted model bound to the columns of a table.

    Attributes
    ----------
    task : what its predictions mean.
    given : the estimator as the user passed it, with any wrappers that `estimator` has lost.
    columns : names in the table that the model takes, in the model's order.
    categorical : those of them that it splits as categories.
    levels : what it knows of the levels of some of them.
    dropped : those of them that a pipeline takes only to drop.
    targets : class labels, or names of the outputs.
    column_classes : for a function whose outputs are probabilities, the class that each stands for.
    head : the way from `raw` to the response and the link.
    adds_up_on_link : whether the link, rather than the response, is the model's own scale.
    precision : machine epsilon of the model's arithmetic.
    impurity : what the splits of a tree or forest reduce.
    least_leaf_rows : the fewest rows that a split of a single tree could leave on one side.
    tree_kind : how its trees are combined, or None if it is no tree model. A booster in forest mode counts
        as boosted, because its gains are a booster's.
    absent_entry : the value that the model takes for an entry left out of a sparse matrix.
    notes : what a user should know about how the table was matched to the model.
    """

    head: Head
    given: Any = None
    column_classes: tuple[Any, ...] | None = None
    targets: tuple[Any, ...]
    categorical: frozenset[str] = frozenset()
    dropped: frozenset[str] = frozenset()
    adds_up_on_link = False
    tree_kind: TreeKind | None = None
    least_leaf_rows = 1
    impurity = "impurity"
    absent_entry = 0.0
    precision = float(np.finfo(np.float64).eps)

    def __init__(self, estimator: Any, match: ColumnMatch, task: Task) -> None:
        self.estimator = estimator
        self.task = task
        self.columns = match.columns
        self.notes = match.notes
        self.levels: dict[str, FittedLevels] = {}

    @property
    def is_classifier(self) -> bool:
        return self.head.classifies and self.task.name != "clusters"

    @property
    def classes(self) -> tuple[Any, ...] | None:
        """The label in y that each target stands for, if the targets are classes."""
        return self.targets if self.is_classifier else self.column_classes

    @abstractmethod
    def _predict(self, native: Any) -> Any:
        """Raw scores, in whatever form the library gives them."""

    @abstractmethod
    def read_trees(self, table: Table) -> Ensemble:
        """The trees whose sum is `raw`. Raises `UnreadableModel` with the reason if there are none."""

    def out_of_bag(self, table: Table) -> OutOfBag | None:
        """The rows that each member never saw, if the model is bagged and `table` is its training data."""
        return None

    def own_importances(self) -> dict[str, np.ndarray]:
        """The measures that the model itself carries, by its library's names; a value for each column."""
        return {}

    def raw(self, native: Any) -> np.ndarray:
        """Scores (n_rows, n_raw) on the scale on which the model adds up.

        `native` has the container and dtypes of X and exactly `columns`. It may be modified.
        """
        n_rows = count_rows(native)
        return as_scores(self._predict(native), n_rows, self.head.n_raw)

    def raw_offset(self, offset: np.ndarray) -> np.ndarray:
        """What to add to `raw`, as (n_rows, 1), for an offset (n_rows,) on the link scale."""
        if self.head.n_raw > 1:
            raise no_offset(f"it has {self.head.n_raw} outputs")
        return self._raw_offset(np.asarray(offset, dtype=np.float64).reshape(-1, 1))

    @property
    def multiplies_by_offset(self) -> bool:
        """Whether an offset is the log of an exposure, to which the prediction is proportional."""
        if self.head.n_raw > 1 or self.head.classifies or not self.task.estimates_y:
            return False
        response = self.output("response", None, default="response", for_y=True)
        predictions = response(1.0 + self.raw_offset(np.array([0.0, 1.0, 2.0]))).ravel()
        return bool(np.allclose(predictions[1:], np.exp(1) * predictions[:-1], rtol=1e-9, atol=0))

    def _raw_offset(self, offset: np.ndarray) -> np.ndarray:
        link = self.head.link
        if link is None and not self.head.classifies:
            self.task.require_link(keyword("offset"))
            return offset
        if link is None or not link.is_linear:
            raise no_offset("it gives probabilities or classes, with no score behind them to add to")
        return offset / link.affine.matrix[0, -1]

    def output(
        self,
        scale: str | None,
        target: Any,
        *,
        default: Literal["response", "additive"],
        response_name: str | None = None,
        for_y: bool = False,
    ) -> Output:
        """The map from `raw` to the targets and scale that a user asked for.

        With `for_y` the response can be compared with y, even if the model's own `predict` gives raw scores.
        """
        if scale is None:
            has_link = self.head.link is not None or self.task.link is not None
            scale = "link" if default == "additive" and self.adds_up_on_link and has_link else "response"
        check_choice("scale", scale, ("response", "link"))
        head = (
            heads.of_link(self.task.link, self.head.n_raw) if for_y and self.task.predicts_link else self.head
        )
        name, chosen = "response", head.response
        if scale == "link" and head.link is not None:
            name, chosen = "link", head.link
        elif scale == "link" and not self.is_classifier:
            self.task.require_link(keyword("scale", "link"))
        places = target_places(target, self.targets, self.is_classifier)
        targets = [self.targets[place] for place in places]
        return make_output(name, chosen.narrowed(places), head.response, targets, response_name, self.task)

    def name_classes(self, labels: tuple[Any, ...]) -> None:
        """Give the classes or clusters the user's labels."""
        if len(labels) != len(self.targets):
            raise ValueError(
                f"{keyword('classes')} has {len(labels)} labels, but the model has {len(self.targets)}. "
                "Give one for each, in the order of its outputs."
            )
        self.targets = labels

    def _set_levels(self, levels: dict[str, FittedLevels], table: Table) -> None:
        """Take the levels that the model knows, and note any others in the table."""
        self.levels = levels
        self.notes += unseen_notes(levels, table)

    def _set_head(self, head: Head, labels: Any = None) -> None:
        """Take a head, and name its targets by their quantiles, or by `labels` if there is one for each."""
        self.head, quantiles = head, self.task.quantiles
        if len(quantiles) == head.n_targets:
            self.targets = quantiles
        elif len(quantiles) > 1:
            raise ValueError(
                f"{keyword('quantiles')} has {len(quantiles)} levels for {head.n_targets} outputs. "
                "Give one each."
            )
        elif labels is not None and len(labels) == head.n_targets:
            self.targets = plain_labels(labels)
        else:
            self.targets = tuple(range(head.n_targets)) if head.classifies else output_names(head.n_targets)


def feature_importances(estimator: Any, n_columns: int) -> dict[str, np.ndarray]:
    """scikit-learn's measure, if an estimator has it for each column."""
    values: Any = getattr(estimator, "feature_importances_", None)
    return {"feature_importances_": np.array(values, np.float64)} if np.shape(values) == (n_columns,) else {}


def no_offset(reason: str) -> ValueError:
    return ValueError(
        f"{keyword('offset')} has no meaning for this model: {reason}. Leave {keyword('offset')} out, or make "
        "it a feature of a function that applies it to the predictions."
    )


def sample_rows(table: Table, count: int = _N_SAMPLE_ROWS) -> np.ndarray:
    """A few rows, spread over the table, on which to see how a model answers."""
    return np.linspace(0, len(table) - 1, count).astype(np.intp)
