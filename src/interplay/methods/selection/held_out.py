"""What both kinds of selection need of their rows, and make of them first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.query import Query
from interplay.context.response import observed
from interplay.methods.selection.adjustment import Block, Dictionary
from interplay.methods.selection.bases import Bases
from interplay.methods.selection.responses import Family, family_of
from interplay.notes import Note, Topic


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows to test on.

    Attributes
    ----------
    query : the question about those rows.
    actual : (rows, targets) the response, for each of the model's targets.
    trusts_model : whether the rows are known not to be its training rows, so that it may guide the tests.
    """

    query: Query
    actual: np.ndarray
    family: Family
    bases: list[Bases]
    trusts_model: bool

    @classmethod
    def of(cls, query: Query, fdr: Any, least_rows: int) -> "HeldOut":
        context = query.context
        if not context.y:
            raise ValueError("Selection tests against the response, so it needs y for the held-out rows.")
        if not (isinstance(fdr, float | np.floating) and 0 < fdr < 1):
            raise ValueError(f"fdr must lie between 0 and 1, such as 0.1, not {fdr!r}.")
        n_effective = round(1 / np.sum(query.rows.shares() ** 2))
        if n_effective < least_rows:
            counted = "" if query.rows.weights is None else f" whose weights make them count as {n_effective}"
            raise ValueError(
                f"This test needs at least {least_rows} held-out rows, not {len(query.rows)}{counted}. "
                "Hold out more; several hundred are better."
            )
        if context.is_training_data:
            raise ValueError(
                "These are the model's training rows, on which noise looks useful. Pass held-out rows."
            )
        query = budget.for_selection(query)
        rows = query.rows
        actual = observed(context.y, context.model, context.model.targets)[rows.numbers]
        if (actual == actual[0]).all():
            raise ValueError(
                "y is the same in all of these rows, so nothing can be tested. Hold out more rows."
            )
        bases = [Bases.of(rows.table[j]) for j in range(rows.table.width)]
        return cls(query, actual, family_of(context.model, actual), bases, context.is_training_data is False)

    @property
    def places(self) -> list[int]:
        """Where the targets that were asked for stand among the model's."""
        return [self.query.context.model.targets.index(target) for target in self.query.output.targets]

    @property
    def offsets(self) -> list[Block]:
        """The offset as a block to adjust for, so that its slope need not be exactly 1."""
        offset = self.query.rows.offset
        return [] if offset is None else [Block(frozenset(), (offset - offset.mean())[:, None])]

    @property
    def notes(self) -> list[Note]:
        context, n_rows = self.query.context, len(self.query.rows)
        notes = [
            Note(Topic.COMMONEST_LEVELS, (len(column.levels), bases.n_levels_used), columns=(column.name,))
            for j, bases in enumerate(self.bases)
            if bases.n_levels_used is not None and (column := self.query.rows.table[j])
        ]
        if n_rows < len(context.rows):
            notes.append(Note(Topic.CHECK_SAMPLED, ("Each hypothesis", n_rows)))
        return notes if self.trusts_model else [*notes, Note(Topic.TRAINING_ROWS_UNKNOWN)]

    def dictionary(self, strengths: Sequence[float] | np.ndarray) -> Dictionary:
        """The blocks of all features. Of very many, only those of the greatest `strengths` are combined."""
        return Dictionary(self.bases, np.argsort(-np.asarray(strengths), kind="stable").tolist())
