"""See what a fitted tabular model has learned: which features matter, how each acts, and which act together."""

from interplay.comparison import Comparison, compare
from interplay.explainer import Explainer
from interplay.methods.exemplar import exemplar
from interplay.models import UnreadableModel
from interplay.results.base import Info
from interplay.results.compared import Compared, ComparedShapley, Differences
from interplay.results.curves import Curve, Curves
from interplay.results.importance import Importance
from interplay.results.interactions import Interactions
from interplay.results.shapley import Shapley
from interplay.results.surfaces import Pairs, Surface, Surfaces, Zen
from interplay.results.trends import Trends
from interplay.results.vivi import Vivi

__version__ = "0.1.0"

__all__ = [
    "Compared",
    "ComparedShapley",
    "Comparison",
    "Curve",
    "Curves",
    "Differences",
    "Explainer",
    "Importance",
    "Info",
    "Interactions",
    "Pairs",
    "Shapley",
    "Surface",
    "Surfaces",
    "Trends",
    "UnreadableModel",
    "Vivi",
    "Zen",
    "compare",
    "exemplar",
]
