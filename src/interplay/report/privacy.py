"""Decide what of the user's data stays out of a report."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from interplay.data.column import Column
from interplay.results.info import Info
from interplay.results.shapley import Shapley
from interplay.wording import counted


class Privacy:
    """Sorts the columns by how much of them a report may show.

    It is made from the names in the models' tables, the columns that the models take, and the names of
    those that some model uses.

    Attributes
    ----------
    identifiers : the features in which most rows have a level of their own.
    hidden : the features whose values stay out: identifiers, and those that are taken only to be dropped.
    unnamed : the columns that no model takes. Even their names stay out.
    """

    def __init__(self, in_tables: set[str], taken: Sequence[Column], used: Sequence[str]) -> None:
        features = {column.name for column in taken}
        identifying = {column.name for column in taken if column.is_identifier}
        self.identifiers = [name for name in dict.fromkeys(used) if name in identifying]
        self.hidden = features.difference(used).union(self.identifiers)
        self.unnamed = in_tables - features

    def showable(self, features: Iterable[str]) -> list[str]:
        return [name for name in features if name not in self.hidden]

    def without_hidden(self, shapley: Shapley) -> Shapley:
        """The result with only the columns that a plot may colour by or name in a legend."""
        kept = self.showable(shapley.features)
        return replace(shapley, data={name: column for name, column in shapley.data.items() if name in kept})


def shareable_notes(infos: Iterable[Info], unnamed: Collection[str]) -> list[str]:
    """The results' notes, once each and quoting no values, with a count in place of those on `unnamed` columns."""
    notes = dict.fromkeys(replace(note, quoted=()) for info in infos for note in info.facts)
    kept = [str(note) for note in notes if set(note.columns).isdisjoint(unnamed)]
    if unnamed:
        kept.append(f"The table has {counted(len(unnamed), 'other column')}, not taken as features.")
    return kept
