"""Checks of where a model's curves should not be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from interplay.data.frozen import Frozen
from interplay.errors import check_choice
from interplay.results.base import PlotMethod, Result, known_key, retargeted
from interplay.results.curves import Curve
from interplay.results.info import Info
from interplay.results.tables import describe, tidy

MOST_UNLIKE = 0.1
FEWEST_ROWS = 20
# The gravest first.
CHECK_NAMES = {
    "monotonicity": "Monotonicity",
    "extrapolation": "Extrapolation",
    "pd_vs_ale": "PD and ALE disagree",
    "cliff": "Cliff",
    "thin_levels": "Thin levels",
}


@dataclass(frozen=True)
class Check:
    """One check of one feature.

    Attributes
    ----------
    kind : a key of `CHECK_NAMES`.
    value : what the check measures, without units. Larger is worse. NaN if it could not be measured.
    detail : what is wrong, in words; empty if nothing is.
    slots : where on the feature's curve.
    target : the class or output, if there are several and the check depends on it.
    """

    feature: str
    kind: str
    value: float
    detail: str = ""
    slots: tuple[int, ...] = ()
    target: Any = None

    @property
    def flagged(self) -> bool:
        return bool(self.detail)

    @property
    def is_measured(self) -> bool:
        """False if the check does not apply to the feature, or there are too few rows for it."""
        return not np.isnan(self.value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence(Frozen):
    """PD, ALE on its grid and at its height, and for each slot the share of rows `unlike` any in the data.

    That share is NaN where there are too few rows to tell.
    """

    dependence: Curve
    ale: Curve
    unlike: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagnostics(Result):
    """All `checks`, passed or not, and each feature's `evidence`. `result["age", "cliff"]` is a check."""

    checks: tuple[Check, ...]
    evidence: dict[str, Evidence]
    info: Info

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.evidence)

    @property
    def flags(self) -> list[Check]:
        """The checks that failed: the gravest kind first, and within it the largest value."""
        failed = (check for check in self.checks if check.flagged)
        return sorted(failed, key=lambda check: (list(CHECK_NAMES).index(check.kind), -check.value))

    def __getitem__(self, key: tuple[str, str]) -> Check:
        """A feature's check of some kind; of several targets, the worst."""
        feature, kind = known_key(key[0], self.evidence), key[1]
        check_choice("check", kind, CHECK_NAMES)
        found = [check for check in self.checks if (check.feature, check.kind) == (feature, kind)]
        if not found:
            raise KeyError(f"No direction was declared for {feature!r}. Pass it in monotone.")
        return max(found, key=lambda check: (check.flagged, check.value))

    def ranked(self) -> list[str]:
        """The flagged features in the order of `flags`, then the others, strongest first."""
        strongest = sorted(self.evidence, key=lambda name: -self.evidence[name].dependence.strength)
        return list(dict.fromkeys([*(check.feature for check in self.flags), *strongest]))

    def sel(self, target: Any = None) -> Self:
        """The checks and evidence of one class or output."""
        chosen = super().sel(target)
        kept = tuple(check for check in self.checks if check.target in (None, *chosen.info.targets))
        return replace(chosen, checks=kept)

    @classmethod
    def stack(cls, results: Mapping[str, Self]) -> Self:
        stacked = super().stack({name: replace(one, checks=()) for name, one in results.items()})
        checks = retargeted([(one.info, one.checks) for one in results.values()], stacked.info)
        return replace(stacked, checks=tuple(check for check in checks if check.feature in stacked.evidence))

    def to_frame(self) -> Any:
        """A row for each check. `target` is empty where a check holds for all."""
        keys = {"feature": [c.feature for c in self.checks], "check": [c.kind for c in self.checks]}
        if self.info.has_output_axis:
            keys["target"] = ["" if check.target is None else str(check.target) for check in self.checks]
        values = {
            name: np.array([getattr(c, name) for c in self.checks]) for name in ("value", "flagged", "detail")
        }
        return tidy(self.info.over_all_targets(), keys, values)

    plot = PlotMethod("diagnostics.curves.plot_diagnostics")

    def __repr__(self) -> str:
        n_measured = sum(check.is_measured for check in self.checks)
        title = f"Diagnostics: {len(self.flags)} of {n_measured} checks flagged"
        if n_measured < len(self.checks):
            title += f", and {len(self.checks) - n_measured} more not measured"
        rows = [
            (c.feature, c.kind if c.target is None else f"{c.kind} ({c.target})", c.detail)
            for c in self.flags
        ]
        return describe(
            title, self.info, ("feature", "check", "detail") if rows else ("nothing found",), rows
        )
