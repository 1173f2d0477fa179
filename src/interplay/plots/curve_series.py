"""The mean curves that share a panel: segments, and other results laid over the first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from interplay.data.axis import Axis
from interplay.plots import style, text
from interplay.plots.colouring import group_colours, group_keys, line_key
from interplay.plots.sheet import Key
from interplay.results.curves import METHOD_NAMES, Curve, Curves

_LINESTYLES = ("-", (0, (3, 1.2)), (0, (1, 1)), (0, (4, 1, 1, 1)))


@dataclass(frozen=True)
class Series:
    axis: Axis
    means: np.ndarray  # (slots,)
    errors: np.ndarray
    colour: Any
    linestyle: Any
    lines: np.ndarray | None = None  # (rows, slots): a compared model's own ICE curves


@dataclass(frozen=True)
class Layers:
    """Results with their labels. The first sets the features, the targets, the segments and the level.

    Compared models `are_peers`: each has a colour, any may lack a feature, and `ice` applies to all.
    """

    results: Sequence[Curves]
    labels: Sequence[str]
    are_peers: bool = False
    ice: bool = False

    @classmethod
    def of_models(cls, results: Mapping[str, Curves], ice: bool) -> Layers:
        for one, other in combinations(results.values(), 2):
            _check_kinds(one, other)
        return cls(list(results.values()), text.shorten(results, 48), are_peers=True, ice=ice)

    @classmethod
    def of(cls, first: Curves, label: str | None, overlay: Any) -> Layers:
        if isinstance(overlay, Layers):
            return overlay
        others = [] if overlay is None else [overlay] if isinstance(overlay, Curves) else overlay
        results = [
            first,
            *(
                others.values()
                if isinstance(others, Mapping)
                else others
                if np.iterable(others)
                else [others]
            ),
        ]
        for other in results[1:]:
            _check_comparable(first, other)
        labels = [_default_label(result, first) for result in results]
        if isinstance(others, Mapping):
            labels[1:] = map(str, others)
        return cls(results, text.shorten([label or labels[0], *labels[1:]], 48))

    def axes(self, name: str) -> list[Axis]:
        return [result[name].axis for result in self.results if name in result]

    def series(self, name: str, target: int) -> list[Series]:
        first, found = self._first_with(name), []
        own = first[name].part(slice(None), slice(target, target + 1))
        for layer, result in enumerate(self.results):
            if name not in result:
                continue
            curve = result[name]
            output = (
                result.info.targets.index(first.info.targets[target]) if result.info.has_output_axis else 0
            )
            means = curve.means[..., output]
            if self._is_shifted(result, name):
                wanted = _level(own.axis, own.means[..., 0])
                means = means - _level(curve.axis, means) + (wanted if result.segments else wanted.mean())
            for segment, errors in enumerate(curve.errors[..., output]):
                lines = curve.lines[segment, ..., output] if self.ice and curve.lines is not None else None
                found.append(Series(curve.axis, means[segment], errors, *self._look(layer, segment), lines))
        return found

    def keys(self) -> list[Key]:
        first = self.results[0]
        keys = group_keys(first.by, first.segments, group_colours(len(first.segments)))
        if len(self.results) > 1:
            for layer, label in enumerate(self.labels):
                colour, linestyle = self._look(layer, 0)
                keys.append(line_key(label, style.INK if first.segments else colour, linestyle))
        return keys

    def notes(self, names: Sequence[str]) -> list[str]:
        return [
            f"{label}: shifted to the same mean over the data, so compare shapes only."
            for result, label in zip(self.results, self.labels, strict=True)
            if any(name in result and self._is_shifted(result, name) for name in names)
        ]

    def _first_with(self, name: str) -> Curves:
        return next(result for result in self.results if name in result)

    def _is_shifted(self, result: Curves, name: str) -> bool:
        first = self._first_with(name)
        return _origin(result, result[name]) != _origin(first, first[name])

    def _look(self, layer: int, segment: int) -> tuple[Any, Any]:
        """Segments take the colours if there are any. Dashes keep layers apart where they coincide."""
        linestyle = _LINESTYLES[layer % len(_LINESTYLES)]
        if segments := self.results[layer].segments:
            return group_colours(len(segments))[segment], linestyle
        if self.are_peers:
            return group_colours(len(self.results))[layer], linestyle
        if layer == 0 or self.results[0].segments:
            return style.INK, linestyle
        return group_colours(len(self.results) - 1)[layer - 1], linestyle


def _origin(result: Curves, curve: Curve) -> tuple[bool, str]:
    """What a curve's 0 means. Heights can be compared only where this is the same."""
    return result.method == "ale", str(curve.center)


def _level(axis: Axis, means: np.ndarray) -> np.ndarray:
    """Each segment's mean over the known values."""
    shares = axis.shares[: len(axis.grid)]
    if not len(shares):
        return means
    return np.average(
        means[:, : len(shares)], axis=1, weights=shares if shares.any() else None, keepdims=True
    )


def _default_label(result: Curves, first: Curves) -> str:
    name = METHOD_NAMES[result.method]
    differs = not result.info.has_output_axis and result.info.labels != first.info.labels
    return f"{name}: {result.info.labels[0]}" if differs else name


def _check_comparable(first: Curves, other: Any) -> None:
    if not isinstance(other, Curves):
        raise TypeError(f"overlay must be Curves, or a list or dict of them, not {type(other).__name__}.")
    if other.info.scale != first.info.scale:
        raise ValueError(
            f"overlay is on the {other.info.scale} scale, and these curves on the {first.info.scale} scale. "
            "Compute both with the same scale."
        )
    several = first.info.has_output_axis or other.info.has_output_axis
    if several and not set(first.info.targets) <= set(other.info.targets):
        raise ValueError(
            f"overlay has the targets {other.info.targets}, not {first.info.targets}. Use sel(target=...)."
        )
    if other.segments and other.segments != first.segments:
        raise ValueError(
            "overlay has other segments than these curves. Use the same by, or sel(segment=...)."
        )
    if not set(first) & set(other):
        raise ValueError("overlay has none of these curves' features. Compute both for the same features.")
    _check_kinds(first, other)


def _check_kinds(first: Curves, other: Curves) -> None:
    for name in set(first) & set(other):
        one, another = first[name].axis, other[name].axis
        if (one.has_levels, one.kind == "datetime") != (another.has_levels, another.kind == "datetime"):
            raise ValueError(f"{name!r} is {another.kind} in overlay but {one.kind} here. Give it one type.")
