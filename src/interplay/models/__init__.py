"""Fitted models behind one interface: their columns, predictions, scales and trees.

Importing this package imports no model library. A library is recognised by the model's class.
"""

from interplay.models.dispatch import adapt
from interplay.models.ensemble import Ensemble, UnreadableModel
from interplay.models.heads import Head
from interplay.models.model import Model
from interplay.models.out_of_bag import OutOfBag
from interplay.models.output import Output

__all__ = ["Ensemble", "Head", "Model", "OutOfBag", "Output", "UnreadableModel", "adapt"]
