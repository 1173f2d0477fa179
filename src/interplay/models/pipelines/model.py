"""Pipelines as models of their raw columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from interplay.data.intake import as_table
from interplay.data.table import Table
from interplay.models.ensemble import Ensemble, UnreadableModel
from interplay.models.generic import GenericModel
from interplay.models.input_choice import choose_inputs
from interplay.models.inputs import is_sparse
from interplay.models.libraries.sklearn import SklearnTreeModel
from interplay.models.model import Model, OutOfBag, sample_rows
from interplay.models.origin import is_pipeline, unwrapped
from interplay.models.pipelines.column_paths import ColumnEncoder
from interplay.models.pipelines.tracing import NamedSteps, StepTrace, is_skipped
from interplay.models.probing import try_on_rows
from interplay.models.tasks import Task

_MEANS_OVER_SPLITS = ("gain", "cover")  # in XGBoost, which has their totals as well


def split_pipeline(pipeline: Any) -> tuple[NamedSteps, Any]:
    """The steps that transform, and the model after them, through any pipelines and wrappers at the end."""
    steps = [(name, step) for name, step in pipeline.steps[:-1] if not is_skipped(step)]
    final = unwrapped(pipeline.steps[-1][1])
    more, final = split_pipeline(final) if is_pipeline(final) else ([], final)
    return [*steps, *more], final


class CalledPipeline(GenericModel):
    """A pipeline that ends in no tree model. Its steps still tell which columns hold levels."""

    def __init__(self, pipeline: Any, table: Table, task: Task, unreadable: str) -> None:
        super().__init__(pipeline, table, task, unreadable)
        steps, _ = split_pipeline(pipeline)
        rows = table.take(sample_rows(table)).select(self.columns).native
        try:
            trace = StepTrace(steps, self._to_inputs(rows), len(self.columns))
        except Exception:  # the pipeline predicts, so steps that cannot be followed only tell nothing
            return
        self.categorical = frozenset(self.columns[place] for place in trace.encoded)
        self.dropped = frozenset(self.columns[place] for place in trace.dropped)


class TreePipeline(Model):
    """Runs the steps, and leaves the rest to the final model's own `adapter`."""

    def __init__(self, pipeline: Any, table: Table, task: Task, adapter: Any) -> None:
        self._steps, final = split_pipeline(pipeline)
        inputs = choose_inputs(pipeline, table, self._transform)
        super().__init__(pipeline, inputs.match, task)
        self._set_levels(inputs.levels, table)

        sample = table.take(sample_rows(table)).select(self.columns)
        self._to_inputs = inputs.convert
        trace = try_on_rows(
            pipeline, lambda rows: StepTrace(self._steps, self._to_inputs(rows), sample.width), sample
        )
        transformed = as_table(_dense(trace.end.rows))
        self._final: Model = adapter(final, transformed, task)
        self._inputs = transformed.select(self._final.columns)
        self._takes_all = self._inputs is transformed

        self._obstacle = trace.obstacle
        paths = dict(zip(transformed.names, trace.end.paths, strict=False))
        self._paths = [] if trace.obstacle else [paths[name] for name in self._final.columns]
        self._source = np.array([path.column for path in self._paths], np.intp)
        split_by_level = [path for name, path in paths.items() if name in self._final.categorical]
        levelled = trace.encoded | {path.column for path in split_by_level if path.keeps_values}
        self.categorical = frozenset(self.columns[place] for place in levelled)
        self.dropped = frozenset(self.columns[place] for place in trace.dropped)

        self.head, self.targets, self.task = self._final.head, self._final.targets, self._final.task
        self.adds_up_on_link, self.precision = self._final.adds_up_on_link, self._final.precision
        self.tree_kind, self.least_leaf_rows = self._final.tree_kind, self._final.least_leaf_rows
        self.impurity = self._final.impurity

    def read_trees(self, table: Table) -> Ensemble:
        if self._obstacle is not None:
            raise UnreadableModel(self._obstacle)
        if table.is_sparse:
            raise UnreadableModel("a pipeline's steps are not followed from a sparse X")
        trees = self._final.read_trees(self._inputs)
        by_column: list[list[Any]] = [[] for _ in self.columns]
        for path, encoder in zip(self._paths, trees.encoders, strict=True):
            by_column[path.column].append((path, encoder))
        encoders = tuple(ColumnEncoder(inputs, self._final.absent_entry) for inputs in by_column)
        return replace(trees, encoders=encoders, source=self._source)

    def out_of_bag(self, table: Table) -> OutOfBag | None:
        if not isinstance(self._final, SklearnTreeModel):
            return None
        source = None if self._obstacle else self._source
        steps = self._final_rows if table.is_sparse else lambda native: _dense(self._final_rows(native))
        return self._final.out_of_bag_behind(steps, table, source)

    def own_importances(self) -> dict[str, np.ndarray]:
        measures = {} if self._obstacle else self._final.own_importances()
        return {
            name: np.bincount(self._source, values, len(self.columns))
            for name, values in measures.items()
            if not ("weight" in measures and name in _MEANS_OVER_SPLITS)
        }

    def _raw_offset(self, offset: np.ndarray) -> np.ndarray:
        return self._final.raw_offset(offset)

    def _predict(self, native: Any) -> np.ndarray:
        return self._final.raw(self._final_rows(native))

    def _final_rows(self, native: Any) -> Any:
        rows = self._transform(self._to_inputs(native))
        if is_sparse(rows):
            return rows
        table = as_table(rows)
        return table.native if self._takes_all else table.select(self._final.columns).native

    def _transform(self, rows: Any) -> Any:
        for _, step in self._steps:
            rows = step.transform(rows)
        return rows


def _dense(rows: Any) -> Any:
    return rows.toarray() if is_sparse(rows) else rows
