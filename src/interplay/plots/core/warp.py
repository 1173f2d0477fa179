"""Scales for an axis of numbers, and the choice of one that gives a skewed feature's rows room."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from interplay.data.grids import is_skewed

_BULK = (0.1, 0.9)
_ENOUGH_ROOM = 0.2  # of the axis, for the bulk of the rows
_LEAST_GAIN = 1.5
_FEWEST_VALUES = 5
_FEWEST_STEPS = 60  # a linear axis tells so many evenly spaced values apart


@dataclass(frozen=True)
class Warp:
    """A scale. "asinh" is linear within about `width` of `centre` and logarithmic beyond, on both sides."""

    kind: Literal["linear", "log", "asinh"] = "linear"
    centre: float = 0.0
    width: float = 1.0

    @classmethod
    def choose(cls, values: np.ndarray, weights: np.ndarray, log: bool | None) -> "Warp":
        """The scale for some sorted, distinct values. If `log` is None, it is linear unless they are skewed."""
        if log is False or len(values) < (2 if log else _FEWEST_VALUES):
            return cls()
        if log is None and not (
            is_skewed(values, weights) and np.ptp(values) > _FEWEST_STEPS * np.diff(values).min()
        ):
            return cls()
        weights = np.where(np.arange(len(values)) == weights.argmax(), 0, weights) + 1e-12  # as in is_skewed

        def quantile(numbers: np.ndarray, shares: Any) -> Any:
            return np.quantile(numbers, shares, weights=weights, method="inverted_cdf")

        def around(centre: float) -> Warp:
            distances = np.abs(values - centre)
            return cls("asinh", centre, max(quantile(distances, 0.15), distances[distances > 0].min()))

        def room(warp: Warp) -> float:
            return np.ptp(warp.forward(quantile(values, _BULK))) / np.ptp(warp.forward(values))

        usual = cls("log") if values[0] > 0 else around(0.0)
        if log:
            return usual
        best = usual if room(usual) >= _ENOUGH_ROOM else max(usual, around(quantile(values, 0.5)), key=room)
        return best if room(best) > _LEAST_GAIN * room(cls()) else cls()

    def __bool__(self) -> bool:
        return self.kind != "linear"

    def forward(self, values: Any) -> Any:
        if self.kind == "asinh":
            return np.arcsinh((values - self.centre) / self.width)
        return np.log(values) if self else values

    def inverse(self, places: Any) -> Any:
        if self.kind == "asinh":
            return self.centre + self.width * np.sinh(places)
        return np.exp(places) if self else places

    def spaced(self, low: float, high: float, count: int) -> np.ndarray:
        """Values that lie evenly on this scale."""
        return self.inverse(np.linspace(self.forward(low), self.forward(high), count))

    def middles(self, values: np.ndarray) -> np.ndarray:
        """The values that lie halfway between neighbours on this scale."""
        return self.inverse((self.forward(values[:-1]) + self.forward(values[1:])) / 2)

    def apply(self, set_scale: Callable[..., None]) -> None:
        """Give the scale to an Axes, through its `set_xscale` or `set_yscale`."""
        if self.kind == "log":
            set_scale("log")
        elif self:
            set_scale("function", functions=(self.forward, self.inverse))
