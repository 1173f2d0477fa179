"""A question's keywords, resolved once against each model that is asked."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from interplay.context.bind import other_rows
from interplay.context.context import Context, DefaultScale
from interplay.context.grid_plan import GridPlan, GridSpec, plan_grids, plan_shared_grids
from interplay.context.row_plan import RowPlan
from interplay.data.rows import Rows
from interplay.data.segments import Segments
from interplay.engines.base import Engine
from interplay.errors import check_count, keyword, listing
from interplay.models import Output
from interplay.models.levels import unseen_notes
from interplay.notes import Note, Topic
from interplay.results.info import Info

MaxRows = int | Literal["auto"] | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Query:
    """What one model is asked: about which features and output, on which grids and rows.

    A method tells `budget` what work it has, and gets back the query with as many rows as it may use.
    """

    context: Context
    features: list[int]
    players: dict[str, list[int]]  # the features by name, with each of the user's groups as one
    output: Output
    plan: RowPlan
    max_rows: MaxRows  # for `budget` alone to read
    grids: GridPlan = field(default_factory=GridPlan)
    names_features: bool  # whether the user chose the features, rather than ask about all
    names_target: bool
    grouped: frozenset[int] = frozenset()  # the features that the user named in groups
    notes: tuple[Note, ...] = ()  # on how the features were chosen

    @property
    def engine(self) -> Engine:
        return self.context.engine

    @property
    def rows(self) -> Rows:
        """The planned rows or, if the plan is distributed, those of them that are in memory."""
        return self.plan.rows

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.context.names[j] for j in self.features)

    def about(self, features: Sequence[int], grid: GridSpec | None = None) -> Query:
        """The same question about other features, each on its own, with new grids if `grid` says how."""
        players = {self.context.names[j]: [j] for j in features}
        grids = GridPlan() if grid is None else plan_grids(self.context, features, grid)
        return replace(self, features=list(features), players=players, grids=grids)

    def over(self, rows: Rows) -> Query:
        """The same question about these rows of the plan's table."""
        return replace(self, plan=self.plan.over(rows))

    def by_segment(self, segments: Segments) -> list[Query]:
        """The same question about each segment's rows. Without segments, just this one."""
        if not segments.labels:
            return [self]
        return [self.over(self.rows.where(segments.of_row == place)) for place in range(len(segments.labels))]

    def of_refit(self, number: int) -> Query:
        """The same question, on the same rows, to one of the refits. Without refits it is this one."""
        if (folds := self.context.folds) is None:
            return self
        context = replace(self.context, engine=folds.engines[number], refit=folds.refits[number], folds=None)
        return replace(self, context=context)

    def in_memory(self) -> Query:
        """The same question for work that cannot go to partitions, and so takes a Dask frame's sample."""
        return replace(self, plan=replace(self.plan, partitions=None))

    def at_most(self, n_rows: int) -> Query:
        """The same question on a seeded sample, if there are more rows than that."""
        return replace(self, plan=self.plan.at_most(n_rows, self.context.rng("rows")))

    def sum(self, work: Callable[..., Any], *shared: Any) -> Any:
        """Add up `work(part, number of the part, *shared)` over contexts that hold the planned rows between them.

        It returns arrays, lists of them, or objects that add. It may run in another process, so it must not
        hold this query.
        """
        if self.plan.partitions is not None:
            return self.plan.partitions.sum(work, *shared)
        return work(replace(self.context, rows=self.rows), 0, *shared)

    def info(self, *notes: Note, used: Sequence[RowPlan] = (), exact: bool = True) -> Info:
        """How the answer was obtained. `used` holds the plans of its parts, if it did not use the query's own."""
        context, output, plans = self.context, self.output, used or [self.plan]
        if not all(plan.is_distributed or plan.fits_in_memory for plan in plans):
            notes += (Note(Topic.DASK_SAMPLED, (context.every_row.n_rows,)),)
        notes += self._unseen_levels(plans)
        return Info(
            scale=output.scale,
            targets=output.targets,
            engine=self.engine.name,
            n_rows=sum(plan.n_rows for plan in plans),
            exact=exact and all(plan.is_exact for plan in plans),
            units=output.units,
            labels=output.labels,
            facts=tuple(
                dict.fromkeys(
                    (*self.notes, *self.grids.notes, *notes, *context.model.notes, *self.engine.notes)
                )
            ),
            library=context.library,
            n_refits=0 if context.folds is None else len(context.folds.engines),
            naming=context.naming,
            asked=self.names if self.names_features else (),
        )

    def _unseen_levels(self, plans: Sequence[RowPlan]) -> tuple[Note, ...]:
        """Notes on levels in these rows, or on the grids, that are new to the model and were not in X."""
        model, own = self.context.model, self.context.rows.table
        tables = list(dict.fromkeys(plan.source.table for plan in (*plans, self.plan)))
        for j, grid in self.grids.grids.items():
            if own.names[j] in model.levels and not set(grid.points.tolist()) <= set(own[j].levels.tolist()):
                column = own.select([own.names[j]])
                tables.append(column.like(column.assemble([grid.slots])))
        notes: tuple[Note, ...] = ()
        for table in tables:
            notes += unseen_notes(model.levels, table, (*model.notes, *notes))
        return notes


def resolve(
    contexts: Mapping[str, Context],
    features: Any = None,
    *,
    scale: str | None = None,
    default_scale: DefaultScale = "response",
    target: Any = None,
    groups: Any = None,
    grid: GridSpec | None = None,
    background: Any = None,
    max_rows: MaxRows = "auto",
) -> dict[str, Query]:
    """A query for each model, all on one scale and one grid. Each has those of the features that it takes."""
    if max_rows is not None and not (isinstance(max_rows, str) and max_rows == "auto"):
        max_rows = check_count("max_rows (or 'auto', or None for every row)", max_rows, least=2)
    asked = None if features is None else next(iter(contexts.values())).columns(features)
    numbers = {name: context.features(asked) for name, context in contexts.items()}
    outputs = _shared_outputs(contexts, scale, target, default_scale)
    grids = {} if grid is None else plan_shared_grids(contexts, numbers, grid)
    return {
        name: Query(
            context=context,
            features=numbers[name],
            players=context.players(groups, numbers[name]),
            output=outputs[name],
            plan=_rows_to_average(context, background),
            max_rows=max_rows,
            grids=grids.get(name, GridPlan()),
            names_features=features is not None,
            names_target=target is not None,
            grouped=context.grouped(groups),
        )
        for name, context in contexts.items()
    }


def _rows_to_average(context: Context, background: Any) -> RowPlan:
    if background is None:
        return context.every_row
    plan = other_rows(context, background, "background")
    return plan.over(plan.rows.without_zero_weights())


def _shared_outputs(
    contexts: Mapping[str, Context], scale: str | None, target: Any, default: DefaultScale
) -> dict[str, Output]:
    """The models' outputs on a scale that all have, with the same targets in the same order."""
    outputs = {name: context.output(scale, target, default) for name, context in contexts.items()}
    if len({(output.scale, output.units) for output in outputs.values()}) > 1:
        if scale == "link":
            units = listing([f"{name}: {output.units}" for name, output in outputs.items()])
            raise ValueError(f"The models' links differ ({units}). Use {keyword('scale', 'response')}.")
        scale = "response"
    # A model's only output stands for the others' one target, whatever it is called.
    named = [output.targets for name, output in outputs.items() if len(contexts[name].model.targets) > 1]
    if len({len(output.targets) for output in outputs.values()}) > 1 or len(set(map(frozenset, named))) > 1:
        found = "; ".join(f"{name}: {listing(output.targets)}" for name, output in outputs.items())
        raise ValueError(f"The models predict different targets ({found}). Choose a target that all have.")
    if len(set(named)) > 1:
        target = list(named[0])
    return {name: context.output(scale, target, default) for name, context in contexts.items()}
