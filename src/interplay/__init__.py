"""See what a fitted tabular model has learned: what matters, how it acts, and what acts together."""

from interplay import datasets
from interplay.explainer import Comparison, Explainer, compare
from interplay.methods.effects.exemplar import exemplar
from interplay.models import UnreadableModel
from interplay.refitting import Refits, refits
from interplay.results.associations import Associations
from interplay.results.calibration import Calibration
from interplay.results.compared import Compared, ComparedShapley, Differences
from interplay.results.contrasts import Contrasts
from interplay.results.curves import Curve, Curves
from interplay.results.diagnostics import Diagnostics
from interplay.results.importance import Importance
from interplay.results.info import Info
from interplay.results.interactions import Interactions
from interplay.results.selection import PairSelection, Selection
from interplay.results.shapley import Shapley
from interplay.results.strengths import Strengths
from interplay.results.surfaces import Pairs, Rules, Surface, Surfaces, Zen
from interplay.results.surrogate import Surrogate
from interplay.results.tree import Tree
from interplay.results.trends import Trends
from interplay.results.vivi import Vivi

__version__ = "0.1.0"

__all__ = [
    "Associations",
    "Calibration",
    "Compared",
    "ComparedShapley",
    "Comparison",
    "Contrasts",
    "Curve",
    "Curves",
    "Diagnostics",
    "Differences",
    "Explainer",
    "Importance",
    "Info",
    "Interactions",
    "PairSelection",
    "Pairs",
    "Refits",
    "Rules",
    "Selection",
    "Shapley",
    "Strengths",
    "Surface",
    "Surfaces",
    "Surrogate",
    "Tree",
    "Trends",
    "UnreadableModel",
    "Vivi",
    "Zen",
    "compare",
    "datasets",
    "exemplar",
    "refits",
]
