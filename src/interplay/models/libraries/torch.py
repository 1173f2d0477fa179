"""PyTorch modules that take one tensor of rows by features."""

from itertools import chain
from threading import Lock
from typing import Any

import numpy as np

from interplay.data.table import Table
from interplay.models.ensemble import Numbers
from interplay.models.generic import GenericModel
from interplay.models.inputs import MatrixConverter, refuse_dates
from interplay.models.library import Library
from interplay.models.origin import comes_from
from interplay.models.tasks import Task

# A module's mode is shared, so one thread must not restore it while another still predicts.
_MODE_LOCK = Lock()


class TorchModel(GenericModel):
    """A function of X. Unless the user states a task, its outputs are explained as they come."""

    def __init__(self, module: Any, table: Table, task: Task) -> None:
        import torch

        refuse_dates(table)
        self._matrix = MatrixConverter(table, [Numbers(np.float64)] * table.width, np.float64)
        tensors = chain(module.parameters(), module.buffers())
        like = next((tensor for tensor in tensors if tensor.is_floating_point()), torch.empty(0))
        self._placement = {"dtype": like.dtype, "device": like.device}
        super().__init__(module, table, task, "there is no tree reader for a PyTorch module")
        self.precision = max(self.precision, torch.finfo(like.dtype).eps)

    def _call(self, method: str | None, native: Any) -> np.ndarray:
        import torch

        rows = torch.tensor(np.ascontiguousarray(self._matrix(native)), **self._placement)
        with _MODE_LOCK, torch.no_grad():
            modes = [(part, part.training) for part in self.estimator.modules()]
            try:
                self.estimator.eval()
                outputs = self.estimator(rows)
            finally:
                for part, was_training in modes:
                    part.training = was_training
        if not isinstance(outputs, torch.Tensor):
            raise TypeError(
                f"The module returned a {type(outputs).__name__}, not a tensor. "
                "Wrap it in a module that returns only the output to explain."
            )
        return outputs.detach().cpu().double().numpy()


def _accepts(estimator: Any) -> bool:
    predicts = hasattr(estimator, "predict") or hasattr(estimator, "predict_proba")
    return comes_from(estimator, "torch", "Module") and not predicts


LIBRARY = Library(
    package="torch",
    task_of=lambda module: Task("regression", is_presumed=True),
    accepts=_accepts,
    adapter=TorchModel,
)
