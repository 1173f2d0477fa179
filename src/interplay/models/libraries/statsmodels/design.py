"""The columns that a statsmodels model takes, and how to hand them to it."""

import ast
import re
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from interplay.data.table import Table
from interplay.models.ensemble import Numbers
from interplay.models.inputs import ColumnMatch, MatrixConverter, converter_by_name, match_columns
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

    def __init__(self, model: Any, table: Table) -> None:
        factors = _factors(model.data)
        frame = getattr(model.data, "frame", None)
        fitted_on = set(table.names if frame is None else map(str, getattr(frame, "columns", frame)))
        used = dict.fromkeys(name for code in factors for name in _names_in(code) if name in fitted_on)
        place = {str(name): index for index, name in enumerate(getattr(frame, "columns", table.names))}
        names = tuple(sorted(used, key=lambda name: place.get(name, 0)))
        if not names:
            raise ValueError("The model's formula uses no column, so there is nothing to explain.")
        self.match = match_columns(table, names, None)
        self._renamed = converter_by_name(table.select(self.match.columns), names)
        self._levels = {
            name: levels
            for code, levels in factors.items()
            if levels is not None and (name := _bare_column(code)) in names
        }
        self.categorical = frozenset(self.match.columns[names.index(name)] for name in self._levels)

    def __call__(self, native: Any) -> Any:
        import pandas as pd

        frame = self._renamed(native)
        if not nw.dependencies.is_pandas_dataframe(frame):
            frame = nw.from_native(frame, eager_only=True).to_pandas()
        # patsy refuses a category that lists its levels in another order, and codes text row by row.
        relevelled = {
            name: pd.Categorical.from_codes(pd.Index(levels).get_indexer(frame[name]), levels)
            for name, levels in self._levels.items()
            if frame[name].dtype.kind == "O"
        }
        return frame.reset_index(drop=True).assign(**relevelled)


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


def _bare_column(code: str) -> str:
    """The column in `zone`, `Q('zone')` or `C(zone, ...)`. Any other code comes back as no column's name."""
    inner = re.sub(r"^C\(\s*(Q\(.*?\)|`.*?`|\w+)\s*(,.*)?\)$", r"\1", code)
    return re.sub(r"""^(?:Q\(['"]|`)(.*?)(?:['"]\)|`)$""", r"\1", inner)
