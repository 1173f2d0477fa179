"""Everything that a report shows: results and facts, and no model."""

from dataclasses import dataclass

import numpy as np

from interplay.results.base import Info
from interplay.results.calibration import Calibration
from interplay.results.compared import Compared, ComparedShapley
from interplay.results.contrasts import Contrasts
from interplay.results.curves import Curves
from interplay.results.diagnostics import Diagnostics
from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.shapley import Shapley
from interplay.results.strengths import Strengths
from interplay.results.surfaces import Pairs, Zen
from interplay.results.vivi import Vivi


@dataclass(frozen=True)
class ModelFacts:
    """`name` is empty unless models are compared. The arrays have an entry for each target; NaN without y."""

    name: str
    kind: str
    package: str
    engine: str
    n_rows: int
    n_features: int
    mean_prediction: np.ndarray
    mean_response: np.ndarray
    rmse: np.ndarray
    r_squared: np.ndarray
    diagnostics: Diagnostics


@dataclass(frozen=True)
class SegmentStudy:
    """`labels` holds the segment of each row that has Shapley values."""

    contrasts: Contrasts
    curves: Curves
    labels: object


@dataclass(frozen=True)
class ModelStudy:
    """There are Shapley values only if the models have the same rows."""

    contrasts: Contrasts
    importance: Compared[Importance]
    features: list[str]
    curves: Compared[Curves]
    shapley: ComparedShapley | None


@dataclass(frozen=True)
class Dossier:
    """All but `models` and `rivals` describe the first model.

    Attributes
    ----------
    shown : the features that get a panel, most important first.
    identifiers : the features whose values must not be shown.
    notices : what was chosen for the reader, to be said at the top.
    remarks : the results' own notes, less any that name a column which no model takes.
    """

    models: list[ModelFacts]
    info: Info
    seed: str
    is_weighted: bool
    has_offset: bool
    has_response: bool
    shown: list[str]
    identifiers: list[str]
    notices: list[str]
    remarks: list[str]
    importance: Importance
    interactions: Interactions
    vivi: Vivi
    total: Strengths | None
    shapley: Shapley
    ice: Curves | None
    calibration: Calibration | None
    pairs: Pairs | None
    zen: Zen | None
    segments: SegmentStudy | None
    rivals: ModelStudy | None
