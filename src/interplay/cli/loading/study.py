"""The models and rows that a command asks about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from interplay.cli.loading.refitting import Refitted
from interplay.cli.options import InputOptions
from interplay.cli.output import MessageLog
from interplay.cli.spelling import chosen_name, respelled
from interplay.context.bind import as_peers, bind
from interplay.context.context import Context
from interplay.context.cross_validation import with_folds
from interplay.data.intake import as_column
from interplay.data.segments import segment_column
from interplay.engines.runner import Runner
from interplay.models import Model
from interplay.questions import Questions, ResultPerModel
from interplay.results.compared import Compared


class BoundModel(NamedTuple):
    """A model with its data. With `refitted` it is the first of those refits, and stands for them all."""

    model: Model
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame | None
    refitted: Refitted | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """The models and the rows to explain. `rows` are positions in the data, and the series follow them."""

    models: dict[str, BoundModel]
    rows: np.ndarray
    weights: pd.Series | None
    offsets: pd.Series | None
    query_groups: pd.Series | None
    segments: pd.Series | None
    target: Any
    inputs: InputOptions
    log: MessageLog

    @cached_property
    def contexts(self) -> dict[str, Context]:
        inputs = self.inputs
        options: dict[str, Any] = {
            "sample_weight": self.weights,
            "offset": self.offsets,
            "query_groups": self.query_groups,
            "engine": inputs.engine,
            "rng": inputs.seed,
        }
        runner = Runner(inputs.threads)
        contexts = {}
        for name, (model, X, y, refitted) in self.models.items():
            context = bind(model, X, y, runner=runner, **options)
            contexts[name] = context if refitted is None else with_folds(context, *refitted, inputs.engine)
        return as_peers(contexts)

    @property
    def questions(self) -> Questions[ResultPerModel]:
        """The questions to put to the models. They give a result for each model, even if there is one."""
        return Questions(self.contexts, Compared.of)

    def in_segments(self) -> dict[str, Self]:
        """For each segment, the study in which all other rows weigh nothing."""
        weights = pd.Series(1.0, self.rows) if self.weights is None else self.weights
        counted = np.flatnonzero(weights > 0)
        column = as_column(self.segments, "--segment", len(weights)).take(counted)
        found = segment_column(column, weights.to_numpy()[counted], None)
        place = np.full(len(weights), -1)
        place[counted] = found.of_row
        return {
            str(label): replace(self, weights=weights * (place == number))
            for number, label in enumerate(found.labels)
            if number in found.of_row
        }

    def places(self, rows: Sequence[int]) -> list[int]:
        """Where some of the data's rows are among those explained."""
        places = pd.Index(self.rows).get_indexer(rows).tolist()
        if -1 in places:
            raise ValueError(
                f"--row: {rows[places.index(-1)]} is not among the {len(self.rows):,} rows explained, "
                f"which begin {', '.join(map(str, self.rows[:8]))}."
            )
        return places

    def feature(self, option: str, text: str) -> str:
        return chosen_name(option, text, "a feature of the model", self._features)

    def features(self, texts: Sequence[str]) -> list[str] | None:
        """The features that were asked for. Each text is a name or, failing that, names between commas."""
        parts = ([text] if respelled(text, self._features) else text.split(",") for text in texts)
        names = (self.feature("--features", name) for part in parts for name in part)
        return list(dict.fromkeys(names)) or None

    @property
    def _features(self) -> list[str]:
        return list(dict.fromkeys(name for bound in self.models.values() for name in bound.model.columns))
