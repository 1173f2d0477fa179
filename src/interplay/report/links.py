"""Element ids for features and pairs. They are numbers, so a name never reaches an id or an address."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from interplay.results.vivi import Vivi


class Name(NamedTuple):
    """The user's text within a sentence, and where it leads. It is bold if it leads nowhere."""

    text: str
    href: str = ""


class Links:
    """Leads a feature or pair to its panel or, if it is not among the `panels`, to its row in a table."""

    def __init__(self, features: Sequence[str], panels: Iterable[Sequence[str]], vivi: Vivi) -> None:
        self._number = {name: place for place, name in enumerate(features)}
        self._panels = set(map(frozenset, panels))
        self._strengths, self._order = vivi.pair_strength(), vivi.features

    def feature_id(self, name: str) -> str:
        return f"feature-{self._number[name]}"

    def pair_id(self, first: str, second: str) -> str:
        return "pair-{}-{}".format(*sorted((self._number[first], self._number[second])))

    def has_panel(self, *names: str) -> bool:
        return frozenset(names) in self._panels

    def strength(self, first: str, second: str) -> float:
        return self._strengths[self._order.index(first), self._order.index(second)]

    def feature(self, name: str) -> Name:
        """A link to the feature. One that only a challenger takes leads nowhere."""
        return Name(name, f"#{self.feature_id(name)}" if name in self._number else "")

    def pair(self, first: str, second: str) -> Name:
        """A link to the pair, or to the head of the table, which lists only the pairs that interact."""
        is_listed = self.has_panel(first, second) or self.strength(first, second) > 0
        href = f"#{self.pair_id(first, second)}" if is_listed else "#interaction-table"
        return Name(f"{first} \N{MULTIPLICATION SIGN} {second}", href)
