"""Which players of a wide table take part in the game, and which are listed in the result."""

from dataclasses import replace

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
    unused, named = query.engine.unused, query.grouped.union(query.features if query.names_features else ())
    active = {name: members for name, members in query.players.items() if not unused.issuperset(members)}
    if len(active) > effort.n_players(query) and len(named) < rows.table.width:
        query = _with_others_pooled(query, rows, named)
        return query, query.players
    listed = query.players
    if len(rows) * len(listed) * len(query.output.targets) > budget.SHAPLEY_CELLS:
        listed = {name: members for name, members in listed.items() if name in active or members[0] in named}
    if len(listed) < len(query.players):
        note = Note(Topic.USED_FEATURES, (sum(map(len, listed.values())), rows.table.width))
        query = replace(query, notes=(*query.notes, note))
    return replace(query, players=active), listed


def _with_others_pooled(query: Query, rows: Rows, named: frozenset[int]) -> Query:
    """The `named` and the strongest features as players, and all the others as one.

    A few sparse rows are mostly explained by what they store, so then each of those features plays too.
    """
    chosen = named.union(strongest(query.context, budget.SAMPLED_PLAYERS))
    if rows.table.is_sparse:
        stored = set(rows.table.native.indices.tolist()) - query.engine.unused
        if len(stored) <= budget.STORED_PLAYERS:
            chosen |= stored
    players = {name: members for name, members in query.players.items() if members[0] in chosen}
    others = [j for j in query.context.features(None) if j not in chosen]
    if len(others) < 2:
        return query
    if OTHERS in players:
        raise ValueError(f"The name {OTHERS!r} is needed for the features that play as one. Rename yours.")
    note = Note(Topic.FEATURES_POOLED, (len(others), OTHERS))
    return replace(query, players=players | {OTHERS: others}, notes=(*query.notes, note))
