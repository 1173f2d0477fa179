"""The columns that a statsmodels model takes, and how to hand them to it."""

import ast
import re
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.table import Table
from interplay.errors import listing
from interplay.models.ensemble import Numbers
from interplay.models.inputs import (
    ColumnMatch,
    MatrixConverter,
    are_made_up,
    converter_by_name,
    match_by_name,
    match_columns,
)
from interplay.notes import Note, Topic


class ArrayDesign:
    """Builds a design matrix. Its constant column is no feature, whether X holds it or not."""

    categorical: frozenset[str] = frozenset()

    def __init__(self, model: Any, table: Table) -> None:
        data = model.data
        # Parameters with no column, such as a negative binomial's alpha, are named after the others.
        names = list(data.xnames)[: len(data.xnames) - getattr(model, "k_extra", 0)]
        has_names = type(data).__name__ != "ModelData" and not isinstance(data.orig_exog, np.ndarray)
        place = getattr(data, "const_idx", None)
        self._constant_place = None if place is None else int(place)
        notes: tuple[Note, ...] = ()
        if self._constant_place is not None:
            self._constant = 1.0 if model.exog is None else float(model.exog[0, self._constant_place])
            if table.width == len(names) and self._is_constant(table, self._constant_place):
                constant = table.names[self._constant_place]
                notes = (Note(Topic.CONSTANT_LEFT_OUT, columns=(constant,)),)
                table = table.select([name for name in table.names if name != constant])
            del names[self._constant_place]
        match = match_columns(table, names if has_names else None, len(names))
        self.match = ColumnMatch(match.columns, match.model_names, notes + match.notes)
        self._matrix = MatrixConverter(
            table.select(match.columns), [Numbers(np.float64)] * len(names), np.float64
        )

    def _is_constant(self, table: Table, place: int) -> bool:
        values = table[place].values
        return values.dtype.kind in "fiub" and bool((values == self._constant).all())

    def __call__(self, native: Any) -> np.ndarray:
        matrix = self._matrix(native).astype(np.float64, copy=False)
        if self._constant_place is None:
            return matrix
        return np.insert(matrix, self._constant_place, self._constant, axis=1)


class FormulaDesign:
    """Builds the frame for a formula. The features are the columns that its right-hand side names."""

    def __init__(self, model: Any, table: Table, may_be_empty: bool = False) -> None:
        names, self._levels, self._uncast = formula_columns(model.data, table.names)
        if not (names or may_be_empty):
            raise ValueError("The model's formula uses no column, so there is nothing to explain.")
        self.match = match_columns(table, names, None) if names else ColumnMatch((), names)
        self._renamed = converter_by_name(table.select(self.match.columns), names)
        self.categorical = frozenset(self.match.columns[names.index(name)] for name in self._levels)

    def __call__(self, native: Any) -> Any:
        import pandas as pd

        frame = self._renamed(native)
        if not nw.dependencies.is_pandas_dataframe(frame):
            frame = nw.from_native(frame, eager_only=True).to_pandas()
        # patsy refuses a category that lists its levels in another order, and codes text row by row.
        relevelled = {}
        for name, levels in self._levels.items():
            if frame[name].dtype.kind == "O" or name in self._uncast:
                codes = pd.Index(levels, dtype=object).get_indexer(frame[name].astype(object))
                if (is_unseen := (codes < 0) & frame[name].notna()).any():
                    raise ValueError(
                        f"The model has no coefficient for {listing(frame[name][is_unseen].unique().tolist())} "
                        f"in {name!r}. Leave out those rows, or use its levels: {listing(levels)}."
                    )
                relevelled[name] = pd.Categorical.from_codes(codes, levels)
        return frame.reset_index(drop=True).assign(**relevelled)


class SmoothDesign:
    """Builds the two tables of a GLMGam: that of its linear terms, and the variables of its smooth ones."""

    def __init__(self, model: Any, table: Table) -> None:
        smooth = [str(name) for name in model.smoother.variable_names]
        if are_made_up(smooth, "x") and are_made_up(table.names, "x"):  # in the order of predict's arguments
            smooth = list(table.names[-len(smooth) :])
        if absent := [name for name in smooth if name not in table.names]:
            raise ValueError(
                f"X lacks {listing(absent)}, which the model smooths. Add them, or give the smoother the "
                "names of their columns as variable_names."
            )
        self._smooth = smooth
        self._linear = _linear_design(model, table, smooth)
        linear = () if self._linear is None else self._linear.match.columns
        self.categorical = frozenset() if self._linear is None else self._linear.categorical
        self.match = match_by_name(table, tuple(dict.fromkeys([*linear, *smooth])), None)
        self._table_type = type(table)

    def __call__(self, native: Any) -> Any:
        table = self._table_type(native, self.match.columns)
        smooth = np.column_stack([Numbers(np.float64)(table.named(name)) for name in self._smooth])
        if self._linear is None:
            return None, smooth
        return self._linear(table.select(self._linear.match.columns).native), smooth


def _linear_design(model: Any, table: Table, smooth: list[str]) -> Any:
    """The design of a GLMGam's linear terms, which are described as those of a model of their own."""
    if not model.k_exog_linear:
        return None
    spec = getattr(model, "model_spec_linear", None) or getattr(model, "design_info_linear", None)
    if spec is not None:
        data = SimpleNamespace(model_spec=spec, frame=getattr(model.data, "frame", None))
        return FormulaDesign(SimpleNamespace(data=data), table, may_be_empty=True)
    if isinstance(model.data_linear.orig_exog, np.ndarray):
        table = table.select([name for name in table.names if name not in smooth])
    return ArrayDesign(SimpleNamespace(data=model.data_linear, exog=model.exog_linear), table)


def formula_columns(
    data: Any, offered: Sequence[str] = ()
) -> tuple[tuple[str, ...], dict[str, list[Any]], set[str]]:
    """The columns on the right of a formula, the levels of its categories, and those of them not inside C()."""
    factors = _factors(data)
    frame = getattr(data, "frame", None)
    fitted_on = offered if frame is None else [str(name) for name in getattr(frame, "columns", frame)]
    used = {name for code in factors for name in _names_in(code)}
    names = tuple(name for name in fitted_on if name in used)
    categories = {code: levels for code, levels in factors.items() if levels is not None}
    levels = {name: own for code, own in categories.items() if (name := bare_column(code)) in names}
    return names, levels, {bare_column(code) for code in categories if not code.startswith("C(")}


def _factors(data: Any) -> dict[str, list[Any] | None]:
    """The code of each factor on the right of a formula, with its levels if it is categorical."""
    design = getattr(data, "model_spec", None) or data.design_info
    if hasattr(design, "factor_infos"):  # patsy
        return {
            factor.name(): list(info.categories) if info.type == "categorical" else None
            for factor, info in design.factor_infos.items()
        }
    levels = {code: state.get("categories") for code, (_, state) in design.encoder_state.items()}
    return {factor.expr: levels.get(factor.expr) for factor in design.factors}


def _names_in(code: str) -> list[str]:
    """Whatever could be a column in a factor's code: variables, and names quoted by Q() or backticks."""
    names = [code, *re.findall(r"`([^`]*)`", code)]
    try:
        nodes = list(ast.walk(ast.parse(re.sub(r"`[^`]*`", "0", code), mode="eval")))
    except SyntaxError:  # formulaic gives a lone quoted name without its backticks
        return names
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    functions = {call.func for call in calls}
    names += [node.id for node in nodes if isinstance(node, ast.Name) and node not in functions]
    quoted = [call.args[0] for call in calls if getattr(call.func, "id", None) == "Q"]
    return names + [str(node.value) for node in quoted if isinstance(node, ast.Constant)]


def bare_column(code: str) -> str:
    """The column in `zone`, `Q('zone')` or `C(zone, ...)`. Any other code comes back as no column's name."""
    inner = re.sub(r"^C\(\s*(Q\(.*?\)|`.*?`|\w+)\s*(,.*)?\)$", r"\1", code)
    return re.sub(r"""^(?:Q\(['"]|`)(.*?)(?:['"]\)|`)$""", r"\1", inner)
