"""The game behind Shapley values, played through predictions."""

from dataclasses import dataclass

import numpy as np

from interplay.data.alignment import stack
from interplay.data.rows import Rows, blocks
from interplay.engines.base import Engine
from interplay.engines.predict import batch_rows
from interplay.models import Output
from interplay.notes import Note


@dataclass(frozen=True)
class Solution:
    """Shapley values as plain arrays."""

    values: np.ndarray  # (rows, players, targets)
    variances: np.ndarray | None = None  # of our sampling; None if exact
    pairs: np.ndarray | None = None  # (pairs, 2) players
    pair_values: np.ndarray | None = None  # (rows, pairs, targets)
    notes: tuple[Note, ...] = ()


class Game:
    """Predicts coalitions, which take their features from an explained row and the rest from a background row."""

    def __init__(
        self, engine: Engine, rows: Rows, background: Rows, player_of: np.ndarray, output: Output
    ) -> None:
        self.runner, self.rows, self.background = engine.runner, rows, background
        self.n_players, self.n_targets = int(player_of.max()) + 1, len(output.targets)
        self.shares = background.shares()
        self.batch = batch_rows(rows.table)
        self._mix = engine.mixer(stack(rows.table, background.table), player_of)
        self._output = output

    def worth(self, points: np.ndarray, others: np.ndarray, coalitions: np.ndarray) -> np.ndarray:
        """Predict (points, variants, targets), where variant i sets coalitions[i] against background row others[i].

        An explained row keeps its own offset throughout.
        """
        result = np.empty((len(points), len(others), self.n_targets))
        for part in blocks(len(others), self.batch):
            for block in blocks(len(points), self.batch // (part.stop - part.start)):
                raw = self._mix(points[block], len(self.rows) + others[part], coalitions[part])
                offset = 0.0 if self.rows.offset is None else self.rows.offset[points[block], None, None]
                result[block, part] = self._output(raw + offset)
        return result
