"""Element ids for features and pairs. They are numbers, so a name never reaches an id or an address."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from interplay.results.vivi import Vivi


class Name(NamedTuple):
    """The user's text within a sentence, and where it leads. It is bold if it leads nowhere."""

    text: str
    href: str = ""


class Links:
    """Leads a feature or pair to its panel, or else to its row in a table, or else nowhere.

    It is made from every model's features, those that are `listed` in the table of features, the features and
    pairs that have `panels`, and the features that have a panel of all the `compared` models.
    """

    def __init__(
        self,
        features: Sequence[str],
        listed: Iterable[str],
        panels: Iterable[Sequence[str]],
        compared: Iterable[str],
        vivi: Vivi,
    ) -> None:
        self._number = {name: place for place, name in enumerate(features)}
        self._listed, self._panels, self._compared = set(listed), set(map(frozenset, panels)), set(compared)
        self._strengths, self._order, self._naming = vivi.pair_strength(), vivi.features, vivi.info.naming

    def feature_id(self, name: str, section: str = "feature") -> str:
        return f"{section}-{self._number[name]}"

    def pair_id(self, first: str, second: str) -> str:
        return "pair-{}-{}".format(*sorted((self._number[first], self._number[second])))

    def has_panel(self, *names: str) -> bool:
        return frozenset(names) in self._panels

    def strength(self, first: str, second: str) -> float:
        return self._strengths[self._order.index(first), self._order.index(second)]

    def feature(self, name: str, is_first_model: bool = True) -> Name:
        """A link to the feature in the first model, or else to the panel that shows it in every model."""
        section, reached = ("feature", self._listed) if is_first_model else ("model", self._compared)
        return Name(self._naming.name(name), f"#{self.feature_id(name, section)}" if name in reached else "")

    def pair(self, first: str, second: str) -> Name:
        is_listed = self.has_panel(first, second) or self.strength(first, second) > 0
        text = f"{self._naming.name(first)} \N{MULTIPLICATION SIGN} {self._naming.name(second)}"
        return Name(text, f"#{self.pair_id(first, second)}" if is_listed else "")
