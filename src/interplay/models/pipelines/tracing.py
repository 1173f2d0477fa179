"""Follow each raw column through a pipeline's steps, while running them on a few rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from interplay.models.inputs import as_array, is_sparse
from interplay.models.origin import comes_from, sklearn_name, unfrozen
from interplay.models.pipelines.column_paths import UNTRACED, ColumnPath, ColumnValues, to_dense, to_sparse
from interplay.models.pipelines.transformers import ENCODERS, OneColumn, output_sources, treats_columns_alone

NamedSteps = Sequence[tuple[str, Any]]


class TracedRows(NamedTuple):
    """Some rows as they are between two steps, and a path for each of their columns."""

    rows: Any
    paths: list[ColumnPath]


class StepTrace:
    """What some steps do to a table of `width` columns, of which `rows` is a sample.

    Attributes
    ----------
    end : the rows and their paths after the last step.
    obstacle : why the columns cannot be followed to the end, or None if they can.
    encoded : the raw columns whose values some step takes for levels.
    dropped : the raw columns that reach neither the end nor a step that cannot be followed.
    """

    def __init__(self, steps: NamedSteps, rows: Any, width: int) -> None:
        self.obstacle: str | None = None
        self.encoded: set[int] = set()
        self._mixed: list[ColumnPath] = []
        self.end = self._chain(steps, TracedRows(rows, [ColumnPath(column) for column in range(width)]))
        self.dropped = set(range(width)) - {path.column for path in (*self._mixed, *self.end.paths)}

    def _chain(self, steps: NamedSteps, traced: TracedRows) -> TracedRows:
        for name, step in steps:
            traced = self._step(name, unfrozen(step), traced)
        return traced

    def _step(self, name: str, step: Any, traced: TracedRows) -> TracedRows:
        if is_skipped(step):
            return traced
        kind = sklearn_name(step)
        if kind == "Pipeline":
            return self._chain(step.steps, traced)
        rows = step.transform(traced.rows)
        is_table = _width(traced.rows) == len(traced.paths)
        paths = self._follow(step, traced, is_sparse(rows)) if is_table else None
        if paths is None or len(paths) != _width(rows):
            self.obstacle = self.obstacle or (
                f"the pipeline's step {name!r} ({type(step).__name__}) may mix columns"
            )
            self._mixed += traced.paths
            paths = [UNTRACED] * (_width(rows) or 0)
        return TracedRows(rows, paths)

    def _follow(self, step: Any, traced: TracedRows, gives_sparse: bool) -> list[ColumnPath] | None:
        kind = sklearn_name(step)
        if kind == "ColumnTransformer":
            return self._join(step, _selections(step, traced), gives_sparse)
        if kind == "FeatureUnion":
            branches = ((name, branch, traced) for name, branch in step.transformer_list)
            return self._join(step, branches, gives_sparse)
        if kind == "FunctionTransformer" and step.func is None:
            return traced.paths
        if kind and comes_from(step, "sklearn", "SelectorMixin"):
            return [traced.paths[index] for index in step.get_support(indices=True)]
        return self._each_column(step, traced) if treats_columns_alone(step) else None

    def _join(
        self, step: Any, branches: Iterable[tuple[str, Any, TracedRows]], as_sparse: bool
    ) -> list[ColumnPath]:
        """The paths of some branches, side by side."""
        joined = []
        for name, branch, traced in branches:
            if branch == "drop":
                continue
            rows, paths = self._step(name, unfrozen(branch), traced)
            if (weight := (step.transformer_weights or {}).get(name)) is not None:
                paths = [path.through(partial(_weighted, weight)) for path in paths]
            if is_sparse(rows) != as_sparse:
                convert = to_sparse if as_sparse else to_dense
                paths = [path.through(convert, keeps_values=True) for path in paths]
            joined += paths
        return joined

    def _each_column(self, step: Any, traced: TracedRows) -> list[ColumnPath]:
        kind, width = sklearn_name(step), len(traced.paths)
        if kind in ENCODERS:
            self.encoded |= {path.column for path in traced.paths if path.keeps_values}
        dtype = _shared_dtype(step, traced.rows)
        operations = [OneColumn(step, index, width, dtype) for index in range(width)]
        paths, n_made = [], Counter[int]()
        for index in output_sources(step, width).tolist():
            is_imputed = kind == "SimpleImputer" and n_made[index] == 0
            paths.append(
                traced.paths[index].through(operations[index], n_made[index], keeps_values=is_imputed)
            )
            n_made[index] += 1
        return paths


def is_skipped(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _weighted(weight: float, columns: ColumnValues) -> ColumnValues:
    return ColumnValues(columns.values * weight, columns.stored)


def _width(rows: Any) -> int | None:
    """The number of columns; None for anything but a table, such as a list of documents."""
    shape: Sequence[int] = getattr(rows, "shape", ())
    return shape[1] if len(shape) == 2 else None


def _selections(transformer: Any, traced: TracedRows) -> Iterable[tuple[str, Any, TracedRows]]:
    """Each branch of a ColumnTransformer that adds columns, with the part of the table that it takes."""
    from sklearn.utils import _safe_indexing

    # It finds a frame's columns by name, so they need not stand where they did in fitting.
    labels = {label: place for place, label in enumerate(getattr(traced.rows, "columns", ()))}
    fitted_on = getattr(transformer, "feature_names_in_", None) if labels else None
    for name, branch, key in transformer.transformers_:
        outputs, places = transformer.output_indices_[name], transformer._transformer_to_input_indices[name]
        if outputs.start < outputs.stop:
            if fitted_on is not None:
                places = [labels[fitted_on[place]] for place in places]
            rows = _safe_indexing(traced.rows, places[0] if np.isscalar(key) else places, axis=1)
            yield name, branch, TracedRows(rows, [traced.paths[place] for place in places])


def _shared_dtype(step: Any, rows: Any) -> np.dtype | None:
    """The dtype to which a step brings all its columns, which decides how it rounds; None if it does not."""
    if isinstance(rows, np.ndarray) or is_sparse(rows):
        return rows.dtype
    kind = sklearn_name(step)
    keeps_frame = kind in ENCODERS or (kind == "FunctionTransformer" and not step.validate)
    return None if keeps_frame else as_array(rows).dtype
