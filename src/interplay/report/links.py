"""Element ids for features and pairs. They are numbers, so a name never reaches an id or an address."""

from typing import NamedTuple

import numpy as np

from interplay.results.dossier import Dossier


class Name(NamedTuple):
    """The user's text within a sentence, and where it leads."""

    text: str
    href: str = ""


class Links:
    """A feature or pair leads to its panel or, if it has none, to its row in a table."""

    def __init__(self, dossier: Dossier) -> None:
        self._number = {name: place for place, name in enumerate(dossier.importance.features)}
        self._shown = set(dossier.shown)
        strength, features = dossier.vivi.pair_strength(), dossier.vivi.features
        self._strength = lambda a, b: strength[features.index(a), features.index(b)]
        # Every pair that the zen plot or the pairs matrix shows gets a panel.
        displays = [display.surfaces for display in (dossier.pairs, dossier.zen) if display]
        self._drawn = {frozenset(pair): (pair, surfaces) for surfaces in displays for pair in surfaces}
        self.pairs = sorted(self._drawn.values(), key=lambda one: -np.nan_to_num(self._strength(*one[0])))

    def feature_id(self, name: str) -> str:
        return f"feature-{self._number[name]}"

    def pair_id(self, first: str, second: str) -> str:
        return "pair-{}-{}".format(*sorted((self._number[first], self._number[second])))

    def has_panel(self, *names: str) -> bool:
        return names[0] in self._shown if len(names) == 1 else frozenset(names) in self._drawn

    def feature(self, name: str) -> Name:
        """A feature that only a challenger takes leads nowhere."""
        return Name(name, f"#{self.feature_id(name)}" if name in self._number else "")

    def pair(self, first: str, second: str) -> Name:
        """The table lists only the pairs that interact."""
        is_listed = self.has_panel(first, second) or self._strength(first, second) > 0
        href = f"#{self.pair_id(first, second)}" if is_listed else "#interaction-table"
        return Name(f"{first} \N{MULTIPLICATION SIGN} {second}", href)
