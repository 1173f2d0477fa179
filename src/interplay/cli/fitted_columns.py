"""The columns that a model was fitted on. A text file has lost their types, and the model remembers some."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from interplay.models.lightgbm_trees import read_header
from interplay.models.origin import comes_from
from interplay.models.sklearn_categories import fitted_levels
from interplay.models.wrappers import is_pipeline, unwrapped
from interplay.models.xgboost_trees import SavedBooster


@dataclass(frozen=True)
class FittedColumns:
    """`names` is empty for a model fitted on an array.

    `text_levels` has the places of the columns that held text, with their levels if the model keeps them.
    """

    names: tuple[str, ...] = ()
    width: int | None = None
    text_levels: dict[int, list[str]] = field(default_factory=dict)


def fitted_columns(model: Any) -> FittedColumns:
    model = unwrapped(model)
    if comes_from(model, "xgboost", "XGBModel", "Booster"):
        return _of_xgboost(model.get_booster() if hasattr(model, "get_booster") else model)
    if comes_from(model, "lightgbm", "LGBMModel", "Booster"):
        return _of_lightgbm(getattr(model, "booster_", model))
    if comes_from(model, "catboost", "CatBoost"):
        names, places = model.feature_names_, model.get_cat_feature_indices()
        return FittedColumns(_own(names, ""), len(names), {place: [] for place in places})
    names = list(getattr(model, "feature_names_in_", ()))
    levels = {names.index(name): found for name, found in _encoded_levels(model, names).items()}
    return FittedColumns(_own(names, "Column_"), getattr(model, "n_features_in_", None), _of_text(levels))


def _own(names: Sequence[str], prefix: str) -> tuple[str, ...]:
    """No names if the library made them up."""
    return () if all(name == f"{prefix}{place}" for place, name in enumerate(names)) else tuple(names)


def _of_text(levels: dict[int, Any]) -> dict[int, list[str]]:
    texts = {place: [level for level in own if isinstance(level, str)] for place, own in levels.items()}
    return {place: own for place, own in texts.items() if own}


def _of_xgboost(booster: Any) -> FittedColumns:
    places = [place for place, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    levels = {}
    if places:
        saved = SavedBooster(booster)
        for place in places:
            stored = saved.stored_levels(place) or ()
            levels[place] = [level.decode(errors="replace") for level in stored if isinstance(level, bytes)]
    return FittedColumns(tuple(booster.feature_names or ()), booster.num_features(), _of_text(levels))


def _of_lightgbm(booster: Any) -> FittedColumns:
    described = read_header(booster.model_to_string(num_iteration=1))["feature_infos"].split()
    places = [place for place, info in enumerate(described) if info[0] != "[" and info != "none"]
    stored = booster.pandas_categorical or []
    # Only the order of the lists is kept, so an ordered or constant category leaves their owners open.
    levels = dict(zip(places, stored, strict=True)) if len(places) == len(stored) else {}
    return FittedColumns(_own(booster.feature_name(), "Column_"), len(described), _of_text(levels))


def _encoded_levels(step: Any, names: list[str]) -> dict[str, Any]:
    """The levels that scikit-learn's encoders have for these input columns."""
    if not names:
        return {}
    if is_pipeline(step):
        for _, part in step.steps:
            if found := _encoded_levels(part, names):
                return found
            if hasattr(part, "transformers_"):  # beyond it, the columns are others
                break
        return {}
    if hasattr(step, "transformers_") and len(names) == step.n_features_in_:
        found = {}
        for _, part, chosen in step.transformers_:
            keys = [] if isinstance(chosen, slice) else np.atleast_1d(chosen).tolist()
            if any(isinstance(key, bool) for key in keys):
                keys = np.flatnonzero(keys).tolist()
            found |= _encoded_levels(part, [key if isinstance(key, str) else names[key] for key in keys])
        return {name: levels for name, levels in found.items() if name in names}
    if len(getattr(step, "categories_", ())) == len(names):
        return dict(zip(names, step.categories_, strict=True))
    if type(step).__name__.startswith("HistGradientBoosting") and step.n_features_in_ == len(names):
        return {names[place]: levels for place, levels in fitted_levels(step, "encoder").items()}
    return {}
