"""Which players of a wide table take part in the game, and which are listed in the result."""

from dataclasses import replace

import numpy as np

from interplay.context import budget
from interplay.context.budget import ShapleyEffort
from interplay.context.query import Query
from interplay.context.shortlist import strongest
from interplay.data.rows import Rows
from interplay.notes import Note, Topic

OTHERS = "(other features)"


def cast_players(query: Query, rows: Rows, effort: ShapleyEffort) -> tuple[Query, dict[str, list[int]]]:
    """The query with the players that take part, and the players to list. Any more of those have a value of 0."""
    if not rows.table.is_wide:
        return query, query.players
    unused = query.engine.unused
    active = {name: members for name, members in query.players.items() if not unused.issuperset(members)}
    if len(active) > effort.n_players(query):
        query = _with_others_pooled(query, rows, active)
        return query, query.players
    n_cells = len(rows) * len(query.players) * len(query.output.targets)
    if n_cells <= budget.SHAPLEY_CELLS or len(active) == len(query.players):
        return replace(query, players=active), query.players
    note = Note(Topic.USED_FEATURES, (len(active), len(query.players)))
    return replace(query, players=active, notes=(*query.notes, note)), active


def _with_others_pooled(query: Query, rows: Rows, active: dict[str, list[int]]) -> Query:
    """The user's groups and the strongest features as players, and all the others as one.

    A few sparse rows are mostly explained by what they store, so then each of those features plays too.
    """
    chosen = set(strongest(query.context, budget.SAMPLED_PLAYERS))
    if query.names_features:
        chosen.update(query.features)
    if rows.table.is_sparse:
        stored = np.unique(rows.table.native.indices)
        if len(stored) <= budget.STORED_PLAYERS:
            chosen.update(stored.tolist())
    players = {name: members for name, members in active.items() if len(members) > 1 or members[0] in chosen}
    others = [members[0] for name, members in active.items() if name not in players]
    if len(others) < 2:
        return replace(query, players=active)
    if OTHERS in players:
        raise ValueError(f"The name {OTHERS!r} is needed for the features that play as one. Rename yours.")
    note = Note(Topic.FEATURES_POOLED, (len(others), OTHERS))
    return replace(query, players=players | {OTHERS: others}, notes=(*query.notes, note))
