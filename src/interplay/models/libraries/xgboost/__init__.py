"""XGBoost's scikit-learn wrappers and its native Booster."""

import json
import struct
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table
from interplay.models.ensemble import Encoder, Ensemble, Numbers, category_encoder
from interplay.models.inputs import InputMismatch, MatrixConverter, match_columns
from interplay.models.levels import FittedLevels, require_codes
from interplay.models.libraries.booster import BoosterModel, task_of_objective
from interplay.models.libraries.xgboost import ubjson
from interplay.models.libraries.xgboost.trees import LOG_LINK, LOGISTIC, SavedBooster, XGBoostEncoder
from interplay.models.library import CUT_SHORT, FileFormat, FittedColumns, Library
from interplay.models.origin import comes_from, not_fitted
from interplay.models.outputs import heads
from interplay.models.tasks import HAZARD_RATIO, SURVIVAL_TIME, Task

_IMPORTANCES = ("weight", "gain", "cover", "total_gain", "total_cover")


class XGBoostModel(BoosterModel):
    """Gives the booster arrays of codes, which it takes whatever the table's library, dtypes or levels."""

    precision = float(np.finfo(np.float32).eps)
    absent_entry = np.nan
    _to_inputs: MatrixConverter

    def __init__(self, estimator: Any, table: Table, task: Task) -> None:
        self._is_native = comes_from(estimator, "xgboost", "Booster")
        try:
            self._booster = booster = estimator if self._is_native else estimator.get_booster()
            width = booster.num_features()
        except ValueError as error:
            raise not_fitted(estimator) from error
        super().__init__(estimator, match_columns(table, booster.feature_names, width), task)
        table = table.select(self.columns)

        learner = json.loads(booster.save_config())["learner"]
        self._objective = learner["objective"]["name"]
        self._is_linear = learner["gradient_booster"]["name"] == "gblinear"
        self.tree_kind = None if self._is_linear else "boosted"
        # Only the wrappers stop at the best round, or have a stand-in for NaN.
        best = None if self._is_native or self._is_linear else booster.attr("best_iteration")
        self._n_rounds = 0 if best is None else int(best) + 1
        self._missing = np.nan if self._is_native or estimator.missing is None else float(estimator.missing)
        self._classes = estimator.classes_ if comes_from(estimator, "xgboost", "XGBClassifier") else None

        self.categorical = frozenset(self.columns[place] for place in _categorical_places(booster))
        encoders = [self._encoder(table, index) for index in range(width)]
        if any(isinstance(encoders[place], Numbers) for place in _categorical_places(booster)):
            stored = _fitted_columns(estimator).levels
            require_codes({self.columns[place]: levels for place, levels in stored.items()}, table)
        self._take_levels(table, encoders)
        self._to_inputs = MatrixConverter(table, encoders, np.float32)
        self._settle_head(table, self._objective, self._classes)

    def own_importances(self) -> dict[str, np.ndarray]:
        from xgboost.core import XGBoostError

        names = self._booster.feature_names or [f"f{index}" for index in range(len(self.columns))]
        booster = self._booster[: self._n_rounds] if self._n_rounds else self._booster
        found = {}
        for measure in () if self._is_linear else _IMPORTANCES:
            with suppress(XGBoostError):  # older versions keep no gains or covers for vector leaves
                scores = booster.get_score(importance_type=measure)
                found[measure] = np.array([scores.get(name, 0.0) for name in names])
        return found

    def _raw_offset(self, offset: np.ndarray) -> np.ndarray:
        # A base margin takes the place of the base score.
        return super()._raw_offset(offset) - self._saved.intercept(1)

    @cached_property
    def _saved(self) -> SavedBooster:
        return SavedBooster(self._booster)

    def _encoder(self, table: Table, index: int) -> Encoder:
        if table.names[index] not in self.categorical:
            return Numbers(np.float32)
        levels = self._saved.stored_levels(index)
        if levels is not None and isinstance(levels[0], bytes):
            levels = _text_levels(levels, table[index])
        return category_encoder(table, index, levels, np.float32)

    def _call(self, matrix: np.ndarray, margins: bool, base_margin: np.ndarray | None = None) -> np.ndarray:
        if self._is_linear:
            from xgboost import DMatrix

            data = DMatrix(matrix, missing=self._missing, base_margin=base_margin)
            return self._booster.predict(data, output_margin=margins, validate_features=False)
        return self._booster.inplace_predict(
            matrix,
            iteration_range=(0, self._n_rounds),
            predict_type="margin" if margins else "value",
            missing=self._missing,
            validate_features=False,
            base_margin=base_margin,
        )

    def _margins(self, inputs: np.ndarray) -> np.ndarray:
        return self._call(inputs, margins=True)

    def _responses(self, inputs: np.ndarray) -> np.ndarray:
        if self._objective == "multi:softmax":  # the booster gives only the class; predict_proba does this
            margins = self._margins(inputs)
            return heads.logistic(margins.shape[1]).response(margins)
        return self._call(inputs, margins=False)

    def _head(self, n_raw: int, inputs: np.ndarray) -> heads.Head:
        objective = self._objective
        if objective in LOGISTIC:
            classifies = self._classes is not None or (self._is_native and objective == "binary:logistic")
            return heads.logistic(1) if classifies and n_raw == 1 else heads.sigmoids(n_raw)
        if objective in ("multi:softprob", "multi:softmax"):
            return heads.logistic(n_raw)
        if objective == "binary:hinge":
            return heads.decision(n_raw)
        if objective in LOG_LINK:
            return heads.exponential(n_raw)
        if objective == "reg:quantileerror" and n_raw > 1 and self._sorts_outputs(n_raw, inputs):
            return heads.transformed(n_raw, np.sort)
        return heads.identity(n_raw)

    def _sorts_outputs(self, n_raw: int, inputs: np.ndarray) -> bool:
        """Whether this version sorts quantiles. Few rows show it, so one row's are forced out of order."""
        falling = np.linspace(1e30, -1e30, n_raw, dtype=np.float32)[None, :]
        quantiles = self._call(inputs[:1], margins=False, base_margin=falling).ravel()
        return bool(quantiles[0] < quantiles[-1])

    def _read(self, table: Table) -> Ensemble:
        encoders = [
            XGBoostEncoder(numbers, self._missing, name in self.categorical)
            for name, numbers in zip(self.columns, self._to_inputs.encoders, strict=True)
        ]
        return self._saved.read(self._n_rounds, self.head.n_raw, encoders)


def _task_of(estimator: Any) -> Task:
    is_classifier = comes_from(estimator, "xgboost", "XGBClassifier")
    if (
        callable(getattr(estimator, "objective", None)) and not is_classifier
    ):  # a classifier applies its own link
        return task_of_objective(estimator.objective)
    try:
        booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
        objective = json.loads(booster.save_config())["learner"]["objective"]
    except ValueError as error:
        raise not_fitted(estimator) from error
    name = objective["name"]
    if name == "reg:quantileerror":
        levels = np.ravel(
            json.loads(objective["quantile_loss_param"]["quantile_alpha"].replace("(", "[").replace(")", "]"))
        )
        return Task("quantiles", "identity", quantiles=tuple(levels.round(7).tolist()))
    if name == "reg:logistic":
        return Task("classes" if is_classifier else "regression", "logit")
    if name.startswith(("binary:", "multi:")):
        return Task("classes", "logit", predicts_link=name == "binary:logitraw")
    if name.startswith("rank:"):
        return Task("ranking", "identity")
    known = {
        "survival:cox": HAZARD_RATIO,
        "survival:aft": SURVIVAL_TIME,
        "count:poisson": Task("count", "log"),
        # A Booster that was trained with an objective of the user's own records this one.
        "reg:squarederror": Task("regression", "identity", is_presumed=booster is estimator),
    }
    return known.get(name, Task("regression", "log" if name in LOG_LINK else "identity"))


def _text_levels(stored: list[bytes], column: Column) -> list[str]:
    """Decode stored levels. Some versions cut their UTF-8 by counts of characters, which garbles accents.

    Levels garbled in that way are recognised if X lists the same ones in the same order.
    """
    own = (column.levels if column.categories is None else column.categories).tolist()
    if all(isinstance(level, str) for level in own):
        text = "".join(own).encode()
        if stored == [text[start:stop] for start, stop in pairwise(accumulate(map(len, own), initial=0))]:
            return own
    try:
        return [level.decode() for level in stored]
    except UnicodeDecodeError as error:
        raise InputMismatch(
            f"The XGBoost version that fitted this model garbled the non-ASCII levels of {column.name!r}. "
            "Give that column exactly the categories, in the same order, that it had for fitting."
        ) from error


def _fitted_columns(estimator: Any) -> FittedColumns:
    booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
    levels = {}
    if places := _categorical_places(booster):
        saved = SavedBooster(booster)
        for place in places:
            stored = saved.stored_levels(place) or ()
            values = [
                level.decode(errors="replace") if isinstance(level, bytes) else level for level in stored
            ]
            is_garbled = any("\ufffd" in str(value) for value in values)
            # An array has no names, and only a user who states the types, as codes need, writes "q".
            if values or (booster.feature_names and "q" not in booster.feature_types):
                levels[place] = FittedLevels.of(values, is_certain=not is_garbled, needs_category=True)
    return FittedColumns(booster.feature_names or (), booster.num_features(), levels)


def _categorical_places(booster: Any) -> list[int]:
    return [place for place, kind in enumerate(booster.feature_types or ()) if kind == "c"]


def _load(path: Path, tell: Callable[[str], None]) -> Any:
    import xgboost

    content = path.read_bytes().removeprefix(BOM_UTF8)
    if content.startswith(b"{L"):  # XGBoost's own parser may hang or crash on a binary file that is cut short
        try:
            ubjson.loads(content)
        except (LookupError, ValueError, struct.error):
            raise ValueError(CUT_SHORT) from None
    booster = xgboost.Booster(model_file=bytearray(content))
    best, n_rounds = booster.attr("best_iteration"), booster.num_boosted_rounds()
    if best is None or int(best) + 1 >= n_rounds or '"gblinear"' in booster.save_config():
        return booster
    tell(f"{path.name} stopped early, so its best {int(best) + 1} of {n_rounds} rounds are explained.")
    # Only the wrappers stop at the best round, and some versions lose the levels when a Booster is sliced.
    learner = json.loads(booster.save_config())["learner"]
    implied = "classifier" if learner["objective"]["name"].startswith(("binary:", "multi:")) else "regressor"
    kind = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type", implied)
    wrappers = {"classifier": xgboost.XGBClassifier, "ranker": xgboost.XGBRanker}
    wrapper = wrappers.get(kind, xgboost.XGBRegressor)()
    wrapper.load_model(bytearray(content))
    return wrapper


LIBRARY = Library(
    package="xgboost",
    task_of=_task_of,
    accepts=lambda estimator: comes_from(estimator, "xgboost", "XGBModel", "Booster"),
    adapter=XGBoostModel,
    has_trees=True,
    fitted_columns=_fitted_columns,
    file_format=FileFormat("an XGBoost model", "XGBoost .json or .ubj", b"{", _load),
    skops_types=(
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRanker",
        "xgboost.sklearn.XGBRegressor",
        "xgboost.sklearn.XGBRFClassifier",
        "xgboost.sklearn.XGBRFRegressor",
    ),
)
