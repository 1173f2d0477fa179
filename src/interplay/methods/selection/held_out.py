"""What both kinds of selection need of their rows, and make of them first."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from interplay.context import budget
from interplay.context.query import Query
from interplay.context.response import observed
from interplay.context.shortlist import strongest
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
    given : the features to adjust for: all, unless there are very many.
    bases : gives those of any feature.
    trusts_model : whether the rows are known not to be its training rows, so that it may guide the tests.
    """

    query: Query
    actual: np.ndarray
    family: Family
    given: list[int]
    bases: Callable[[int], Bases]
    trusts_model: bool

    @classmethod
    def of(cls, query: Query, fdr: Any, least_rows: int) -> "HeldOut":
        _check(query, fdr, least_rows)
        query = budget.for_selection(query.in_memory())
        context, table = query.context, query.rows.table
        actual = observed(context.y, context.model, context.model.targets)[query.rows.numbers]
        if (actual == actual[0]).all():
            raise ValueError(
                "y is the same in all of these rows, so nothing can be tested. Hold out more rows."
            )
        has_few = table.width <= budget.SHORTLIST
        return cls(
            query=query,
            actual=actual,
            family=family_of(context.model, actual),
            given=list(range(table.width)) if has_few else strongest(context, budget.SHORTLIST),
            bases=lru_cache(2 * budget.SHORTLIST)(lambda j: Bases.of(table[j])),
            # A row's refit did not see it, but saw the other rows, and that ties their directions together.
            trusts_model=context.is_training_data is False and query.rows.fold is None,
        )

    @property
    def places(self) -> list[int]:
        """Where the targets that were asked for stand among the model's."""
        return [self.query.context.model.targets.index(target) for target in self.query.output.targets]

    @property
    def n_searched(self) -> int:
        """Among how many features the tested ones were chosen, by a model that may have seen these rows."""
        is_shortlisted = bool(self.query.notes) and not self.trusts_model
        return self.query.rows.table.width if is_shortlisted else len(self.query.features)

    @property
    def offsets(self) -> list[Block]:
        """The offset as a block to adjust for, so that its slope need not be exactly 1."""
        offset = self.query.rows.offset
        return [] if offset is None else [Block.of(offset)]

    @property
    def notes(self) -> list[Note]:
        rows, notes = self.query.rows, []
        for j in self.given:
            if (n_used := self.bases(j).n_levels_used) is not None:
                details = (len(rows.table[j].levels), n_used)
                notes.append(Note(Topic.COMMONEST_LEVELS, details, columns=(rows.table.names[j],)))
        if len(self.given) < rows.table.width:
            notes.append(Note(Topic.ADJUSTED_FOR_SOME, (len(self.given),)))
        if len(rows) < len(self.query.context.rows):
            notes.append(Note(Topic.CHECK_SAMPLED, ("Each hypothesis", len(rows))))
        return notes if self.trusts_model else [*notes, Note(Topic.TRAINING_ROWS_UNKNOWN)]

    def dictionary(self, strengths: Mapping[int, float]) -> Dictionary:
        """The blocks of the given features. Of many, only those of the greatest `strengths` are combined."""
        return Dictionary(self.bases, sorted(self.given, key=lambda j: -strengths.get(j, 0.0)))


def _check(query: Query, fdr: Any, least_rows: int) -> None:
    context = query.context
    context.model.task.require_estimates("Selection", "To rank its features or pairs, use vivi().")
    if not context.y:
        raise ValueError("Selection tests against the response, so it needs y for the held-out rows.")
    if not (isinstance(fdr, float | np.floating) and 0 < fdr < 1):
        raise ValueError(f"fdr must lie between 0 and 1, such as 0.1, not {fdr!r}.")
    n_effective = round(1 / np.sum(query.rows.shares() ** 2))
    if n_effective < least_rows:
        counted = "" if n_effective == len(query.rows) else f" whose weights make them count as {n_effective}"
        raise ValueError(
            f"This test needs at least {least_rows} held-out rows, not {len(query.rows)}{counted}. "
            "Hold out more; several hundred are better."
        )
    if context.is_training_data:
        raise ValueError(
            "These are the model's training rows, or mostly so, and on them noise looks useful. "
            "Test on held-out rows."
        )
