"""The base of all results. A result declares which fields run over the targets, and the rest follows."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import MISSING, field, fields, replace
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np

from interplay.data.axis import ObservedColumns
from interplay.data.frozen import Frozen
from interplay.errors import unknown
from interplay.results.info import Info

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Drawing: TypeAlias = "Axes | Figure"
Key = TypeVar("Key")
Item = TypeVar("Item")


def per_target(n_axes: int, *, default: Any = MISSING) -> Any:
    """Declare a field of a `Result` that has `n_axes` axes and then one over the targets.

    It is stored with that last axis, as `result.by_target` shows it. Read as an attribute, it has the axis
    only if there are several targets.
    """
    return _PerTarget(n_axes, default)


def with_target_axis(*, default: Any = MISSING) -> Any:
    """Declare a field, of a result or of one of its parts, whose last axis always runs over the targets."""
    return field(default=default, metadata={"has_target_axis": True})


def of_one_model() -> Any:
    """Declare a field that is None unless given, and in results that join those of several models."""
    return field(default=None, metadata={"is_of_one_model": True})


class _PerTarget:
    def __init__(self, n_axes: int, default: Any) -> None:
        self.n_axes, self._default = n_axes, default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: Result | None, owner: type) -> Any:
        if result is None:  # the dataclass asks for the default
            return self._default
        array = vars(result)[self._name]
        return None if array is None else result.info.as_given(array)

    def __set__(self, result: Result, array: Any) -> None:
        is_short = isinstance(array, np.ndarray | np.generic) and array.ndim == self.n_axes
        vars(result)[self._name] = array[..., None] if is_short else array


class PlotMethod:
    """A function of `interplay.plots` as a method, with its own signature and docstring.

    It is imported when first used, so that computing never loads matplotlib.
    """

    def __init__(self, path: str) -> None:
        self._module, self._name = f"interplay.plots.{path}".rsplit(".", 1)

    def __get__(self, result: Any, owner: type) -> Callable[..., Drawing]:
        return getattr(import_module(self._module), self._name).__get__(result, owner)


class WithInterval:
    """Adds a 95% interval that reaches `critical_value` standard errors to each side of the values."""

    @property
    def lower(self: Any) -> np.ndarray:
        """The bottom of each value's 95% interval."""
        return self.values - self.critical_value * self.std_error

    @property
    def upper(self: Any) -> np.ndarray:
        """The top of each value's 95% interval."""
        return self.values + self.critical_value * self.std_error


class Result(Frozen):
    """The answer to one question: read-only arrays and labels, and never a model."""

    can_average: ClassVar[bool] = False  # whether a mean of such results means something

    if TYPE_CHECKING:  # a field of most results, and a property of those that wrap another

        @property
        def info(self) -> Info: ...

    @property
    def by_target(self) -> Any:
        """The fields with their last axis over the targets, even if there is one: `result.by_target.values`."""
        return SimpleNamespace(**vars(self))

    def _repr_html_(self) -> str | None:
        return getattr(repr(self), "html", None)

    def sel(self, target: Any = None) -> Self:
        """The result for one class or output."""
        place = self.info.select_slice(target)[1]
        return _merge([self], lambda arrays: arrays[0][..., place], lambda infos: infos[0].select(target)[0])

    @classmethod
    def stack(cls, results: Mapping[str, Self]) -> Self:
        """Join named results into one that has a target for each, so that its plots show them side by side."""

        def stack_infos(infos: list[Info]) -> Info:
            info = Info.of_several(dict(zip(results, infos, strict=True)))
            own = (one if one.is_named else info for one in infos)
            labels = tuple(
                f"{name}: {label}" for name, one in zip(results, own, strict=True) for label in one.labels
            )
            targets = [f"{name}: {target}" for name in results for target in info.targets]
            return replace(
                info,
                targets=tuple(targets if info.has_output_axis else results),
                labels=labels,
                units=info.output_name,
            )

        return _merge(list(results.values()), lambda arrays: np.concatenate(arrays, axis=-1), stack_infos)

    @classmethod
    def mean(cls, results: Mapping[str, Self]) -> Self:
        """Average named results. Errors are averaged too, which bounds the sampling error of the mean."""
        if not cls.can_average:
            raise TypeError(f"The mean of several {cls.__name__} results has no meaning. Read each by name.")
        return _merge(
            list(results.values()),
            lambda arrays: np.mean(arrays, axis=0),
            lambda infos: Info.of_several(dict(zip(results, infos, strict=True))),
        )


class Keyed(Result, Mapping[Key, Item]):
    """A result that reads as a mapping, but is equal only to itself."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @abstractmethod
    def _items(self) -> dict[Key, Item]: ...

    def __getitem__(self, key: Key) -> Item:
        return self._items()[known_key(key, self._items())]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())


def known_key(key: Any, keys: Collection[Any]) -> Any:
    """The name, or the tuple of names, that a user means by a key. Names are text, whatever the labels of X."""
    name = tuple(map(str, key)) if isinstance(key, tuple) and str(key) not in keys else str(key)
    if name not in keys:
        raise KeyError(str(unknown("key", key, "in this result", keys)))
    return name


def retargeted(records: Sequence[tuple[Info, Sequence[Any]]], stacked: Info) -> tuple[Any, ...]:
    """Several results' records under their targets in the `stacked` result. A target of None stands for all."""
    sources = [(target, own) for info, own in records for target in info.targets]
    return tuple(
        replace(record, target=new_target)
        for new_target, (target, own) in zip(stacked.targets, sources, strict=True)
        for record in own
        if record.target in (None, target)
    )


def _merge(
    results: Sequence[Item],
    merge_arrays: Callable[[list[np.ndarray]], np.ndarray],
    merge_infos: Callable[[list[Info]], Info],
) -> Item:
    """Walk results of one type in step. Merge their infos and what runs over the targets; the rest must agree."""

    def walk(parts: list[Any], name: str, has_target_axis: bool) -> Any:
        first = parts[0]
        if isinstance(first, Info):
            return merge_infos(parts)
        if isinstance(first, dict):
            shared = [key for key in first if all(key in part for part in parts)]
            if first and not shared:
                raise ValueError("The results have nothing in common. Name features that all models take.")
            walked = {key: walk([part[key] for part in parts], name, has_target_axis) for key in shared}
            return first.holding(walked) if isinstance(first, ObservedColumns) else walked
        if all(isinstance(part, Frozen) for part in parts):
            declared = _target_fields(first)
            kept = _fields_of_one_model(first)
            merged = {
                key: walk([vars(part)[key] for part in parts], key, key in declared)
                for key in vars(first)
                if key not in kept
            }
            return replace(first, **merged, **dict.fromkeys(kept if len(parts) > 1 else ()))
        if has_target_axis and all(part is not None for part in parts):
            return merge_arrays(parts)
        if isinstance(first, tuple) and first and isinstance(first[0], Frozen):
            return tuple(walk(list(items), name, False) for items in zip(*parts, strict=True))
        if isinstance(first, str):
            return " / ".join(dict.fromkeys(parts))
        if not all(_are_equal(first, part) for part in parts[1:]):
            raise ValueError(
                f"The results differ in their {name}, so they cannot be joined. Give the explainers the same X "
                "and name features that all models take, or read each result by name."
            )
        return first

    return walk(list(results), "type", False)


def _target_fields(part: Any) -> set[str]:
    descriptors = (item for base in type(part).__mro__ for item in vars(base).items())
    squeezed = {name for name, value in descriptors if isinstance(value, _PerTarget)}
    return squeezed | {found.name for found in fields(part) if found.metadata.get("has_target_axis")}


def _fields_of_one_model(part: Any) -> set[str]:
    return {found.name for found in fields(part) if found.metadata.get("is_of_one_model")}


def _are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and first.dtype == object:  # which may hold NaN among text
        return np.array_equal(first.astype(str), np.asarray(second).astype(str))
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=first.dtype.kind in "fMm")
    return bool(first == second)
