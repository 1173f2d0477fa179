"""Keep the model on a cluster's workers, and send predictions to them."""

import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from interplay.context.context import Context
from interplay.engines.predict import PredictEngine
from interplay.engines.runner import Runner

_MOST_KEPT = 4
_kept: OrderedDict[str, Context] = OrderedDict()
_lock = threading.Lock()


class Recipe:
    """How to bind the model. Each process does so once, however many partitions it gets."""

    def __init__(self, bind: Callable[[], Context]) -> None:
        self._bind, self.token = bind, uuid.uuid4().hex

    def __dask_tokenize__(self) -> str:
        return self.token

    def context(self) -> Context:
        with _lock:
            if self.token not in _kept:
                _kept[self.token] = self._bind()
                if len(_kept) > _MOST_KEPT:
                    _kept.popitem(last=False)
            return _kept[self.token]


def current_client() -> Any:
    try:
        from distributed import default_client

        return default_client()
    except (ImportError, ValueError):
        return None


def on_cluster(engine: PredictEngine, recipe: Recipe, runner: Runner) -> None:
    """Send the engine's batches to the cluster's workers, if there is a cluster. Our threads only wait."""
    client = current_client()
    if client is None:
        return
    # A task, not scattered data, so that the scheduler can remake it when a worker dies.
    shared = client.submit(_same, recipe, key=f"model-{recipe.token}")
    engine.raw = lambda native: client.submit(_raw, shared, native, pure=False).result()
    engine.runner = replace(runner, n_jobs=runner.n_jobs or 2 * max(1, sum(client.nthreads().values())))


def _same(recipe: Recipe) -> Recipe:
    return recipe


def _raw(recipe: Recipe, native: Any) -> np.ndarray:
    return recipe.context().model.raw(native.copy())  # what arrives may be read-only
