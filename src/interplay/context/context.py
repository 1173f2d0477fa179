"""A model bound to its data, as every question sees them."""

import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np

from interplay.context.row_plan import Population, RowPlan
from interplay.data.column import Column
from interplay.data.intake import column_name, is_key
from interplay.data.rows import Rows
from interplay.data.table import Table
from interplay.engines.base import Engine
from interplay.errors import listing, unknown
from interplay.models import Model, OutOfBag, Output
from interplay.models.ensemble import failure_reason
from interplay.models.training_rows import are_training_rows
from interplay.notes import Note, Topic
from interplay.results.info import Naming

DefaultScale = Literal["response", "additive"]


class Peers(NamedTuple):
    """What compared models share, so that a key means the same column to all of them."""

    columns: tuple[str, ...]  # of the first model's X, which positions count, and then of the others'
    features: tuple[str, ...]  # that any of the models takes


@dataclass(frozen=True, eq=False, kw_only=True)
class Folds:
    """The refits of one model, and the rows on which each is examined."""

    engines: tuple[Engine, ...]
    refits: tuple[Callable[[Table], Model], ...]  # each fits its fold again, with another table in place of X
    trained: np.ndarray  # (folds, rows of X): whether the refit was fitted on the row
    held_out: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Context:
    """A model, its engine and its data. Features are numbered in the model's own order, as in `rows.table`.

    Where X is a Dask frame the tables here are a sample of it, and `partitions` reaches every row.
    """

    engine: Engine
    table: Table  # X as the user gave it
    all_rows: Rows  # with the model's columns
    rows: Rows  # those of positive weight
    y: tuple[Column, ...]
    y_as_given: Any  # for the user's own losses
    query_groups: np.ndarray | None  # the number of each row's query, for ranking
    seed: int
    seed_text: str  # as a reader would give it to repeat the work
    library: str  # of the results' tables
    offset_column: str | None
    weight_column: str | None
    partitions: Population | None = None
    peers: Peers | None = None
    folds: Folds | None = None  # if the model stands for several refits
    refit: Callable[[Table], Model] | None = None  # if the model is one of them
    naming: Naming = field(default_factory=Naming)

    @property
    def model(self) -> Model:
        return self.engine.model

    @property
    def models(self) -> list[Model]:
        """The model or, if it stands for several refits, all of them."""
        return [self.model] if self.folds is None else [engine.model for engine in self.folds.engines]

    @property
    def names(self) -> tuple[str, ...]:
        return self.rows.table.names

    @cached_property
    def number_of(self) -> dict[str, int]:
        """Each feature's number, in the order of X."""
        places = {name: place for place, name in enumerate(self.names)}
        return {name: places[name] for name in self.table.names if name in places}

    @cached_property
    def used_features(self) -> list[int]:
        """The features, in the order of X, less those that the engine knows to have no effect."""
        return [j for j in self.number_of.values() if j not in self.engine.unused]

    @cached_property
    def out_of_bag_search(self) -> tuple[OutOfBag | None, tuple[Note, ...]]:
        """The out-of-bag rows if there are any, and a note if looking for them failed."""
        if self.partitions or self.all_rows.fold is not None:
            return None, ()
        try:
            return self.model.out_of_bag(self.all_rows.table), ()
        except Exception as error:
            return None, (Note(Topic.NO_OUT_OF_BAG, (failure_reason("finding the out-of-bag rows", error),)),)

    @property
    def out_of_bag(self) -> OutOfBag | None:
        return self.out_of_bag_search[0]

    @cached_property
    def is_training_data(self) -> bool | None:
        """Whether the model was fitted on these rows, in any order, as far as its trees can tell; else None.

        False means that there is no sign of it. A small part of the training rows shows none, and nor may
        all of them if each tree saw half or fewer, or if they were weighted in a way that we are not given.
        """
        if self.all_rows.fold is not None:
            return False
        if self.out_of_bag is not None:
            return True
        has_classes = len(self.y) == 1 and self.model.is_classifier
        found = are_training_rows(self.model, self.all_rows, self.y[0].codes if has_classes else None)
        # A sample of the training rows looks like any other sample.
        return found if found or self.every_row.fits_in_memory else None

    @property
    def every_row(self) -> RowPlan:
        """The plan that uses every row of positive weight, in memory or not."""
        places = None if self.partitions is None else self.partitions.positions
        return RowPlan(self.rows, self.rows, self.table, partitions=self.partitions, places=places)

    def require_whole_queries(self) -> None:
        if not self.every_row.fits_in_memory:
            raise ValueError(
                "A sample of a Dask frame would split the queries. Pass some whole queries as X."
            )

    def offsets(self, rows: Rows) -> np.ndarray | None:
        """The rows' offsets as the user gave them."""
        if rows.offset is None:
            return None
        zero, one = self.model.raw_offset(np.array([0.0, 1.0]))[:, 0]
        return (rows.offset - zero) / (one - zero)

    def exposures(self, rows: Rows) -> np.ndarray | None:
        """The rows' exposures, if their offsets are the logs of such."""
        offsets = self.offsets(rows)
        return np.exp(offsets) if offsets is not None and self.model.multiplies_by_offset else None

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator that depends on the seed and the purpose, not on what ran before."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def output(self, scale: str | None, target: Any, default: DefaultScale, for_y: bool = False) -> Output:
        name = self.y[0].name if len(self.y) == 1 and self.y[0].name != "y" else None
        return self.model.output(scale, target, default=default, response_name=name, for_y=for_y)

    def column(self, key: Any, argument: str) -> str:
        """The name of the column that a user means by a name or a position."""
        if isinstance(key, str) and key in self.number_of:  # without a search through a wide table's names
            return str(key)
        if self.peers is None:
            return column_name(key, self.table.names, argument)
        if str(key) not in self.peers.columns and not isinstance(key, Integral):
            raise unknown(argument, key, "a feature of any of the models", self.peers.features)
        return column_name(key, self.peers.columns, argument)

    def is_key(self, keys: Any) -> bool:
        """Whether a user means one column, rather than several."""
        return is_key(keys, self.table.names if self.peers is None else self.peers.columns)

    def columns(self, keys: Any, argument: str = "features") -> list[str]:
        """The names that a user means by one key or by several, each once."""
        listed = [keys] if self.is_key(keys) else list(keys)
        if not listed:
            raise ValueError(f"{argument} is empty. Name at least one of {listing(self.number_of)}.")
        return list(dict.fromkeys(self.column(key, argument) for key in listed))

    def feature(self, key: Any, argument: str = "features") -> int:
        """The number of a feature that the model must take."""
        name = self.column(key, argument)
        if name not in self.number_of:
            raise ValueError(
                f"{argument}: the model does not take {name!r}. Choose from {listing(self.number_of)}."
            )
        return self.number_of[name]

    def features(self, keys: Any, argument: str = "features") -> list[int]:
        """The numbers of the features asked for, or of all for None. Those of other compared models are skipped."""
        if keys is None:
            return list(self.number_of.values())
        skipped = set() if self.peers is None else set(self.peers.features) - set(self.names)
        return [self.feature(name, argument) for name in self.columns(keys, argument) if name not in skipped]

    def by_feature(self, mapping: Mapping[Any, Any], argument: str) -> dict[int, Any]:
        """A user's dict from features to settings, by the features' numbers."""
        return {j: value for key, value in mapping.items() for j in self.features([key], argument)}

    def naming_with(self, display_names: Any, units: Any) -> Naming:
        """The naming of this context, with what the user's two dicts add."""
        given = []
        for argument, texts in (("display_names", display_names), ("units", units)):
            texts = {} if texts is None else texts
            if not isinstance(texts, Mapping) or not all(isinstance(text, str) for text in texts.values()):
                raise TypeError(f"{argument} must be a dict from columns of X to text, not {texts!r}.")
            given.append({self.column(key, argument): text for key, text in texts.items()})
        naming = self.naming | Naming(*given)
        if naming.display_names:
            features = self.names if self.peers is None else self.peers.features
            [(name, times)] = Counter(map(naming.name, features)).most_common(1)
            if times > 1:
                raise ValueError(
                    f"display_names: {times} features would be called {name!r}. Make them differ."
                )
        return naming

    def grouped(self, groups: Any) -> frozenset[int]:
        """The features that a user names in any group, even in one of their own."""
        listed = groups.values() if isinstance(groups, Mapping) else () if groups is None else groups
        return frozenset(j for group in listed for j in self.features(group, "groups"))

    def players(self, groups: Any, features: list[int]) -> dict[str, list[int]]:
        """The named groups that hold these features, with each feature that is in no group on its own."""
        named = (
            groups.items()
            if isinstance(groups, Mapping)
            else [(None, group) for group in (() if groups is None else groups)]
        )
        owner: dict[int, tuple[str, list[int]]] = {}
        for label, group in named:
            members = self.features(group, "groups")
            player = (" + ".join(self.names[j] for j in members) if label is None else str(label), members)
            for j in members:
                if owner.setdefault(j, player) is not player:
                    raise ValueError(f"groups: {self.names[j]!r} is in two groups. Put it in one.")
        players: dict[str, list[int]] = {}
        for j in features:
            name, members = owner.get(j, (self.names[j], [j]))
            if players.setdefault(name, members) is not members:
                raise ValueError(
                    f"groups: the name {name!r} is used twice, or is another feature's. Rename the group."
                )
        return players
