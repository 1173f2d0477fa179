"""The transformers that treat each column alone, and how to cut one column's part out of them.

The part is the fitted transformer itself with fewer columns, so it rounds exactly as the whole does.
"""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from interplay.models.origin import sklearn_name
from interplay.models.pipelines.column_paths import ColumnValues

ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")

_LEVELS = ("categories_", "_infrequent_indices", "_default_to_infrequent_mappings")
_ONE_ENTRY_PER_COLUMN = {
    "Binarizer": (),
    "FunctionTransformer": (),
    "KBinsDiscretizer": ("bin_edges_", "n_bins_"),
    "MaxAbsScaler": ("scale_",),
    "MinMaxScaler": ("scale_", "min_"),
    "MissingIndicator": (),
    "OneHotEncoder": (*_LEVELS, "_n_features_outs", "drop_idx_", "_drop_idx_after_grouping"),
    "OrdinalEncoder": _LEVELS,
    "PowerTransformer": ("lambdas_",),
    "QuantileTransformer": (),
    "RobustScaler": ("center_", "scale_"),
    "SimpleImputer": ("statistics_",),
    "SplineTransformer": ("bsplines_",),
    "StandardScaler": ("mean_", "scale_"),
    "TargetEncoder": _LEVELS,
}
_INNER_TRANSFORMER = {
    "KBinsDiscretizer": "_encoder",
    "PowerTransformer": "_scaler",
    "SimpleImputer": "indicator_",
}


def treats_columns_alone(step: Any) -> bool:
    if sklearn_name(step) == "FunctionTransformer":
        function = step.func
        is_ufunc = isinstance(function, np.ufunc) and function.nin == function.nout == 1
        return is_ufunc and not step.kw_args
    return sklearn_name(step) in _ONE_ENTRY_PER_COLUMN


def output_sources(step: Any, width: int) -> np.ndarray:
    """For each column that a step returns, the one that it is made from. Names cannot tell: they collide."""
    inputs = np.arange(width)
    match sklearn_name(step):
        case "OneHotEncoder":
            return inputs.repeat(step._n_features_outs)
        case "TargetEncoder":
            return inputs.repeat(len(step.encodings_) // width)
        case "KBinsDiscretizer" if step.encode != "ordinal":
            return inputs.repeat(step.n_bins_)
        case "SplineTransformer":
            return inputs.repeat(step.n_features_out_ // width)
        case "MissingIndicator":
            return step.features_
        case "SimpleImputer":
            is_empty = [
                isinstance(value, float | np.floating) and np.isnan(value) for value in step.statistics_
            ]
            kept = inputs if step.keep_empty_features else np.delete(inputs, is_empty)
            return np.concatenate([kept, step.indicator_.features_]) if step.add_indicator else kept
    return inputs


class OneColumn:
    """What a step does to one of its `width` columns, given the dtype in which they reach it together."""

    def __init__(self, step: Any, index: int, width: int, dtype: np.dtype | None) -> None:
        self._step, self._index, self._width, self._dtype = step, index, width, dtype

    @cached_property
    def _part(self) -> Any:
        return _narrowed(self._step, self._index, self._width)

    def __call__(self, columns: ColumnValues) -> ColumnValues:
        own = columns.values.dtype
        matrix = columns.matrix(own if self._dtype is None else np.promote_types(own, self._dtype))
        return ColumnValues.of(self._part.transform(matrix))


def _narrowed(step: Any, index: int, width: int) -> Any:
    name, part = sklearn_name(step), copy(step)
    vars(part).pop("feature_names_in_", None)
    part.n_features_in_ = 1
    part._sklearn_output_config = {"transform": "default"}
    for attribute in _ONE_ENTRY_PER_COLUMN[name]:
        if (entries := getattr(step, attribute, None)) is not None:
            setattr(part, attribute, entries[index : index + 1])
    if name in _INNER_TRANSFORMER and (inner := getattr(step, _INNER_TRANSFORMER[name], None)) is not None:
        setattr(part, _INNER_TRANSFORMER[name], _narrowed(inner, index, width))
    match name:
        case "FunctionTransformer":
            part.feature_names_out = None
        case "MissingIndicator":
            part.features_, part._n_features = np.zeros(int(index in step.features_), np.intp), 1
        case "OrdinalEncoder":
            missing = step._missing_indices
            part._missing_indices = {0: missing[index]} if index in missing else {}
        case "QuantileTransformer":
            part.quantiles_ = step.quantiles_[:, index : index + 1]
        case "SplineTransformer":
            part.n_features_out_ = step.n_features_out_ // width
        case "TargetEncoder":
            each = len(step.encodings_) // width
            part.encodings_ = step.encodings_[index * each : (index + 1) * each]
    return part
