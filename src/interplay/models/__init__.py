"""Fitted models behind one interface: their columns, predictions, scales and trees.

Importing this package imports no model library. A library is recognised by the model's class.
"""

from interplay.models.ensemble import Ensemble, UnreadableModel
from interplay.models.model import Model, OutOfBag
from interplay.models.outputs.heads import Head
from interplay.models.outputs.output import Output
from interplay.models.registry import adapt
from interplay.models.tasks import Task

__all__ = ["Ensemble", "Head", "Model", "OutOfBag", "Output", "Task", "UnreadableModel", "adapt"]
