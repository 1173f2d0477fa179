"""Choose the features that a question about a wide table covers when the user names none."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from interplay.context import budget
from interplay.context.context import Context
from interplay.context.query import Query, resolve
from interplay.data.rows import blocks
from interplay.engines.base import Change
from interplay.notes import Note, Topic

_FEATURES_AT_ONCE = 1024
_RANKINGS: WeakKeyDictionary[Context, list[int]] = WeakKeyDictionary()


def resolve_shortlisted(
    contexts: Mapping[str, Context], features: Any = None, *, most: int = budget.SHORTLIST, **keywords: Any
) -> dict[str, Query]:
    """As `resolve`, but by default only about the `most` strongest features of a wide table."""
    names, notes = shortlist(contexts, most, keywords.get("groups")) if features is None else (None, ())
    if names is None:
        return resolve(contexts, features, **keywords)
    return {
        model: replace(query, names_features=False, notes=notes)
        for model, query in resolve(contexts, names, **keywords).items()
    }


def shortlist(
    contexts: Mapping[str, Context], most: int, groups: Any = None
) -> tuple[list[str] | None, tuple[Note, ...]]:
    """The names of the strongest features and of those in `groups`, and a note; or None if no table is wide."""
    if not any(context.rows.table.is_wide for context in contexts.values()):
        return None, ()
    every = dict.fromkeys(name for context in contexts.values() for name in context.number_of)
    lists = [[context.names[j] for j in strongest(context, most)] for context in contexts.values()]
    # Compared models take turns, so that each has its own strongest features listed.
    in_turns = [name for name in dict.fromkeys(chain(*zip_longest(*lists))) if name is not None]
    chosen = set(in_turns[:most])
    chosen.update(context.names[j] for context in contexts.values() for j in context.grouped(groups))
    if len(chosen) == len(every):
        return None, ()
    used = {context.names[j] for context in contexts.values() for j in context.used_features}
    topic = Topic.USED_FEATURES if used <= chosen else Topic.STRONGEST_FEATURES
    return [name for name in every if name in chosen], (Note(topic, (len(chosen), len(every))),)


def strongest(context: Context, most: int) -> list[int]:
    """The features that the model uses or, of too many, those whose shuffling moves its predictions most."""
    used = context.used_features
    if len(used) <= most:
        # A matrix needs two features, even if the trees test only one.
        return used if len(used) > 1 else list(dict.fromkeys([*used, *context.features(None)[:2]]))
    if context not in _RANKINGS:
        _RANKINGS[context] = [used[place] for place in np.argsort(-_movements(context), kind="stable")]
    return _RANKINGS[context][:most]


def companions(query: Query) -> list[int]:
    """The features to relate the query's own to: all or, of a wide table, these and the strongest others."""
    if not query.rows.table.is_wide:
        return list(range(query.rows.table.width))
    return sorted({*query.features, *strongest(query.context, budget.SHORTLIST)})


def _movements(context: Context) -> np.ndarray:
    """For each used feature, the sum of squared changes in the predictions of a sample when it is shuffled."""
    used, pool, engine = context.used_features, context.rows, context.engine
    query = resolve({"": context}, default_scale="additive")[""].in_memory()
    one_donor = np.zeros((1, 1), np.intp)
    rows = budget.for_predictions(query, [Change.borrowing(pool, [j], one_donor) for j in used]).rows
    donors, shares = pool.draw(len(rows), context.rng("shortlist"))[:, None], rows.shares()
    intact, totals = engine.predict(rows, query.output), np.zeros(len(used))

    def movement(_: int, block: slice, predictions: np.ndarray) -> float:
        return float(np.einsum("r,rk->", shares[block], (predictions[:, 0] - intact[block]) ** 2))

    for batch in blocks(len(used), _FEATURES_AT_ONCE):
        changes = [Change.borrowing(pool, [j], donors) for j in used[batch]]
        for number, part in engine.vary(rows, changes, query.output, movement):
            totals[batch.start + number] += part
    return totals
