"""What the engines know of any model."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np

from interplay.data.table import Table
from interplay.errors import check_choice
from interplay.models.ensemble import Ensemble
from interplay.models.heads import Head
from interplay.models.matching import Match
from interplay.models.out_of_bag import OutOfBag
from interplay.models.output import Output, make_output, output_names, target_places
from interplay.models.predictions import as_scores, plain_labels

_N_SAMPLE_ROWS = 7


class Model(ABC):
    """A fitted model bound to the columns of a table.

    Attributes
    ----------
    columns : names in the table that the model takes, in the model's order.
    categorical : those of them that it splits as categories.
    targets : class labels, or names of the outputs.
    head : the way from `raw` to the response and the link.
    adds_up_on_link : whether the link, rather than the response, is the model's own scale.
    precision : machine epsilon of the model's arithmetic.
    notes : what a user should know about how the table was matched to the model.
    """

    head: Head
    targets: tuple[Any, ...]
    categorical: frozenset[str] = frozenset()
    adds_up_on_link = False
    precision = float(np.finfo(np.float64).eps)

    def __init__(self, estimator: Any, match: Match) -> None:
        self.estimator = estimator
        self.columns = match.columns
        self.notes = match.notes

    @property
    def is_classifier(self) -> bool:
        return self.head.classifies

    @abstractmethod
    def _predict(self, native: Any) -> Any:
        """Raw scores, in whatever form the library gives them."""

    @abstractmethod
    def read_trees(self, table: Table) -> Ensemble:
        """The trees whose sum is `raw`. Raises `UnreadableModel` with the reason if there are none."""

    def out_of_bag(self, table: Table) -> OutOfBag | None:
        """The rows that each member never saw, if the model is bagged and `table` is its training data."""
        return None

    def raw(self, native: Any) -> np.ndarray:
        """Scores (n_rows, n_raw) on the scale on which the model adds up.

        `native` has the container and dtypes of X and exactly `columns`. It may be modified.
        """
        n_rows = len(native)
        return as_scores(self._predict(native), n_rows, self.head.n_raw)

    def output(
        self,
        scale: str | None,
        target: Any,
        *,
        default: Literal["response", "additive"],
        response_name: str | None = None,
    ) -> Output:
        """The map from `raw` to the targets and scale that a user asked for."""
        if scale is None:
            scale = "link" if default == "additive" and self.adds_up_on_link else "response"
        check_choice("scale", scale, ("response", "link"))
        name, chosen = "response", self.head.response
        if scale == "link" and self.head.link is not None:
            name, chosen = "link", self.head.link
        places = target_places(target, self.targets, self.is_classifier)
        targets = [self.targets[place] for place in places]
        return make_output(name, chosen.narrowed(places), targets, response_name)

    def _set_head(self, head: Head, labels: Any = None) -> None:
        """Take a head, and name its targets by `labels` if there is one for each."""
        self.head = head
        if labels is not None and len(labels) == head.n_targets:
            self.targets = plain_labels(labels)
        else:
            self.targets = tuple(range(head.n_targets)) if head.classifies else output_names(head.n_targets)


def sample_rows(table: Table) -> np.ndarray:
    """A few rows, spread over the table, on which to see how a model answers."""
    return np.linspace(0, len(table) - 1, _N_SAMPLE_ROWS).astype(np.intp)
