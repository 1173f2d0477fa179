"""How a result was obtained, and what its numbers measure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from interplay.errors import unknown
from interplay.notes import Note

Z_95 = 1.96  # standard errors in half a 95% interval
_UNNAMED = ("prediction",)


def t_95(freedom: float) -> float:
    """The standard errors in half a 95% interval, where the error itself rests on so many degrees of freedom."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


@dataclass(frozen=True)
class Naming:
    """The names and units under which plots show features. Tables and arguments keep the columns' own names."""

    display_names: dict[str, str] = field(default_factory=dict, hash=False)
    units: dict[str, str] = field(default_factory=dict, hash=False)

    def name(self, feature: str) -> str:
        """The name to show. A triple, or a group that the user did not name, shows those of its members."""
        parts = [feature] if feature in self.display_names else re.split(r"( [:+] )", feature)
        return "".join(self.display_names.get(part, part) for part in parts)

    def label(self, feature: str) -> str:
        """The name with its unit, for an axis of the feature's values."""
        return f"{self.name(feature)} ({unit})" if (unit := self.units.get(feature)) else self.name(feature)

    def __or__(self, other: Naming) -> Naming:
        return Naming(self.display_names | other.display_names, self.units | other.units)


@dataclass(frozen=True)
class Info:
    """How a result was obtained.

    Attributes
    ----------
    scale : "response" or "link"
    targets : the class labels or output names. Arrays have a last axis over them only if there are several.
    engine : "tree" or "predict"; empty for a matrix that the user supplied.
    n_rows : the rows used.
    exact : whether nothing was sampled or approximated.
    units : what the model's output is on this scale, such as "probability" or "log-odds".
    labels : an axis label for each target, such as "probability of yes" or "predicted price".
    facts : the `notes`, as objects with a topic and fields.
    library : the frame library of `to_frame`.
    n_refits : how many refits stand behind the result; 0 for one fitted model.
    asked : the features that the user named, in that order.
    naming : the features' display names and units.
    """

    scale: str = "response"
    targets: tuple[Any, ...] = _UNNAMED
    engine: str = ""
    n_rows: int = 0
    exact: bool = True
    units: str = "prediction"
    labels: tuple[str, ...] = _UNNAMED
    facts: tuple[Note, ...] = ()
    library: str = "pandas"
    n_refits: int = 0
    asked: tuple[str, ...] = ()
    naming: Naming = field(default_factory=Naming)

    @classmethod
    def of_several(cls, infos: Mapping[str, Info]) -> Info:
        """One info for named results on the same scale. It names their output if those that do agree."""
        listed = list(infos.values())
        named = [info for info in listed if info.is_named] or listed
        shared = named[0]
        if not shared.has_output_axis and len({info.labels for info in named}) > 1:
            units = {info.units for info in named}
            common = units.pop() if len(units) == 1 else _UNNAMED[0]
            shared = replace(shared, units=common, labels=(common,))
        return replace(
            shared,
            engine=" and ".join(dict.fromkeys(info.engine for info in listed)),
            n_rows=min(info.n_rows for info in listed),
            exact=all(info.exact for info in listed),
            facts=tuple(replace(note, source=name) for name, info in infos.items() for note in info.facts),
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What else a reader should know, in sentences, such as why the tree engine was not used."""
        return tuple(map(str, self.facts))

    @property
    def has_output_axis(self) -> bool:
        """Whether there are several targets."""
        return len(self.targets) > 1

    @property
    def is_named(self) -> bool:
        """Whether anything is known of what is predicted."""
        return self.labels != _UNNAMED

    @property
    def output_name(self) -> str:
        """What the numbers are in terms of: the one target's label, or the units of several."""
        return self.units if self.has_output_axis else self.labels[0]

    def select(self, target: Any) -> tuple[Info, Any]:
        """The info of one target, and the index that picks it from a result's array. None keeps them all."""
        if target is None:
            return self, ...
        if target not in self.targets:
            raise unknown("target", target, "a target of this result", self.targets)
        place = self.targets.index(target)
        chosen = replace(self, targets=(self.targets[place],), labels=(self.labels[place],))
        return chosen, (..., place) if self.has_output_axis else ...

    def select_slice(self, target: Any) -> tuple[Info, slice]:
        """As `select`, for arrays that keep their axis of targets."""
        chosen = self.select(target)[0]
        first = self.targets.index(chosen.targets[0])
        return chosen, slice(first, first + len(chosen.targets))

    def over_all_targets(self) -> Info:
        """The info of a statistic that is one number whatever the number of targets."""
        return replace(self, targets=("all",), labels=(self.units,)) if self.has_output_axis else self

    def as_given(self, array: np.ndarray) -> Any:
        """Drop the last axis of an array if there is one target, as results do."""
        return array if self.has_output_axis else array[..., 0][()]

    def by_output(self, array: np.ndarray) -> np.ndarray:
        """Give an array from a result its axis of targets, even if there is one target."""
        return array if self.has_output_axis else array[..., None]

    def summary(self) -> str:
        """The output, engine, rows and exactness in one line."""
        if not self.engine:
            return self.output_name
        rows = f" {self.n_rows:,} rows," if self.n_rows else ""
        refits = f" {self.n_refits} refits," if self.n_refits else ""
        return f"{self.output_name};{refits} {self.engine} engine,{rows} {'exact' if self.exact else 'estimated'}"


@dataclass(frozen=True)
class Measure:
    """What a result's values measure.

    Attributes
    ----------
    name : such as "rise in RMSE".
    of_output : how the model's output is mentioned after the name, if it is, such as "({})" or "to {}".
    null : the value that means no effect.
    is_signed : whether values lie on both sides of `null` by design.
    is_loss : whether it compares predictions with the response, and so does not say on which scale.
    """

    name: str
    of_output: str = ""
    null: float = 0.0
    is_signed: bool = False
    is_loss: bool = False

    def label(self, info: Info) -> str:
        return f"{self.name} {self.of_output.format(info.output_name)}".strip()
