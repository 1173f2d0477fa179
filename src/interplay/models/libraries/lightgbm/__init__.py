"""LightGBM's scikit-learn wrappers and its native Booster."""

import os
import re
from collections.abc import Callable
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.ensemble import Encoder, Ensemble, Numbers, category_encoder
from interplay.models.inputs import MatrixConverter, match_columns
from interplay.models.libraries.booster import BoosterModel, task_of_objective
from interplay.models.libraries.lightgbm.categories import (
    category_columns,
    is_split_by_level,
    levels_by_place,
)
from interplay.models.libraries.lightgbm.trees import LightGBMEncoder, read_header, read_lightgbm
from interplay.models.library import CUT_SHORT, FileFormat, FittedColumns, Library
from interplay.models.origin import comes_from, not_fitted
from interplay.models.outputs import heads, scales
from interplay.models.tasks import Task
from interplay.streams import STDERR, redirected


class LightGBMModel(BoosterModel):
    """Gives the booster arrays of codes, which it takes whatever the table's library, dtypes or levels."""

    _to_inputs: MatrixConverter

    def __init__(self, estimator: Any, table: Table, task: Task) -> None:
        self._is_native = comes_from(estimator, "lightgbm", "Booster")
        if not (self._is_native or estimator.__sklearn_is_fitted__()):
            raise not_fitted(estimator)
        self._booster = booster = estimator if self._is_native else estimator.booster_
        match = match_columns(table, booster.feature_name(), booster.num_feature(), underscores=True)
        super().__init__(estimator, match, task)
        table = table.select(self.columns)

        header = read_header(booster.model_to_string(num_iteration=1))
        self._objective, *self._options = header.get("objective", "custom").split()
        n_rounds = booster.current_iteration()
        if booster.best_iteration > 0:
            n_rounds = min(n_rounds, booster.best_iteration)
        self._n_averaged = n_rounds if "average_output" in header else 1
        n_jobs = None if self._is_native else estimator.n_jobs
        self._threads = {"num_threads": n_jobs} if n_jobs is not None and n_jobs > 0 else {}
        self._classes = estimator.classes_ if comes_from(estimator, "lightgbm", "LGBMClassifier") else None

        infos = header["feature_infos"].split()
        self.categorical = frozenset(compress(self.columns, map(is_split_by_level, infos)))
        # LightGBM passes an array of integers through float32, but not a frame of them.
        is_array = isinstance(table.native, np.ndarray) or table.is_sparse
        is_narrowed = is_array and table.native.dtype.kind in "iub"
        dtype = np.float32 if is_narrowed else np.float64
        encoders = self._encoders(table, infos, dtype)
        self._take_levels(table, encoders)
        self._to_inputs = MatrixConverter(table, encoders, dtype)
        self._settle_head(table, self._objective, self._classes)

    def own_importances(self) -> dict[str, np.ndarray]:
        return {name: self._booster.feature_importance(name).astype(np.float64) for name in ("split", "gain")}

    def _encoders(self, table: Table, infos: list[str], dtype: type) -> list[Encoder]:
        stored = self._booster.pandas_categorical
        if stored is None:  # fitted on an array, so a category's codes are all that it can mean
            return [category_encoder(table, index, None, dtype) for index in range(table.width)]
        encoders: list[Encoder] = [Numbers(dtype)] * table.width
        for index, levels in zip(category_columns(infos, stored, table), stored, strict=False):
            encoders[index] = category_encoder(table, index, levels, dtype)
        return encoders

    def _margins(self, inputs: np.ndarray) -> np.ndarray:
        total = self._booster.predict(inputs, raw_score=True, **self._threads)
        return total if self._n_averaged == 1 else total / self._n_averaged

    def _responses(self, inputs: np.ndarray) -> np.ndarray:
        return self._booster.predict(inputs, **self._threads)

    def _head(self, n_raw: int, inputs: np.ndarray) -> heads.Head:
        objective = self._objective
        options = dict(option.partition(":")[::2] for option in self._options)
        factor = float(options.get("sigmoid", 1))
        if objective in ("binary", "cross_entropy"):
            classifies = self._classes is not None or (self._is_native and objective == "binary")
            return (heads.logistic if classifies else heads.sigmoids)(n_raw, factor)
        if objective == "multiclass":
            return heads.logistic(n_raw)
        if objective == "multiclassova":
            return heads.one_versus_all(n_raw, factor)
        if objective in ("poisson", "gamma", "tweedie"):
            return heads.exponential(n_raw)
        if objective == "cross_entropy_lambda":
            return heads.transformed(n_raw, scales.softplus)
        if "sqrt" in options:
            return heads.transformed(n_raw, scales.signed_square, "square root")
        return heads.identity(n_raw)

    def _read(self, table: Table) -> Ensemble:
        encoders = [
            LightGBMEncoder(numbers, name in self.categorical)
            for name, numbers in zip(self.columns, self._to_inputs.encoders, strict=True)
        ]
        return read_lightgbm(self._booster.model_to_string(), encoders)


def _task_of(estimator: Any) -> Task:
    is_native = comes_from(estimator, "lightgbm", "Booster")
    if not (is_native or estimator.__sklearn_is_fitted__()):
        raise not_fitted(estimator)
    is_classifier = comes_from(estimator, "lightgbm", "LGBMClassifier")
    text = (estimator if is_native else estimator.booster_).model_to_string(num_iteration=1)
    objective, *options = read_header(text).get("objective", "custom").split()
    if objective in ("lambdarank", "rank_xendcg") or comes_from(estimator, "lightgbm", "LGBMRanker"):
        return Task("ranking", "identity")
    if objective == "custom":
        return task_of_objective(
            getattr(estimator, "objective", None), len(estimator.classes_) if is_classifier else 0
        )
    if objective == "quantile":
        [level] = re.findall(r"(?m)^\[alpha: (.*)\]", text)
        return Task("quantiles", "other" if "sqrt" in options else "identity", quantiles=(float(level),))
    if objective in ("binary", "cross_entropy", "multiclass", "multiclassova"):
        predicts_shares = objective in ("binary", "cross_entropy") and not is_classifier
        return Task(
            "regression" if predicts_shares and not (is_native and objective == "binary") else "classes",
            "logit",
        )
    if objective in ("poisson", "gamma", "tweedie"):
        return Task("count" if objective == "poisson" else "regression", "log")
    return Task(
        "regression", "other" if objective == "cross_entropy_lambda" or "sqrt" in options else "identity"
    )


def _fitted_columns(estimator: Any) -> FittedColumns:
    booster = getattr(estimator, "booster_", estimator)
    infos = read_header(booster.model_to_string(num_iteration=1))["feature_infos"].split()
    levels = levels_by_place(infos, booster.pandas_categorical or [])
    return FittedColumns(booster.feature_name(), booster.num_feature(), levels, made_up_prefix="Column_")


def _load(path: Path, tell: Callable[[str], None]) -> Any:
    import lightgbm

    text = path.read_text(encoding="utf-8-sig")
    if "\nend of parameters" not in text:
        raise ValueError(CUT_SHORT)
    # Given the trees' sizes, LightGBM parses in threads, where any fault aborts the process.
    # It prints its errors as well as raising them.
    with open(os.devnull, "w") as nowhere, redirected(STDERR, to=nowhere.fileno()):
        return lightgbm.Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", text))


LIBRARY = Library(
    package="lightgbm",
    task_of=_task_of,
    accepts=lambda estimator: comes_from(estimator, "lightgbm", "LGBMModel", "Booster"),
    adapter=LightGBMModel,
    has_trees=True,
    fitted_columns=_fitted_columns,
    file_format=FileFormat("a LightGBM model", "LightGBM text", b"tree", _load),
    skops_types=(
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRanker",
        "lightgbm.sklearn.LGBMRegressor",
    ),
)
