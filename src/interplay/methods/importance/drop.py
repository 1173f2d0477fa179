"""Leave-one-out importance: how much worse a model gets when it is fitted without a feature (Lei and others, 2018).

A feature is left out by giving it one typical value in every row. No model can learn from that, and pipelines and
settings that name columns or count them keep their meaning.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from interplay.context.query import Query
from interplay.engines.predict import PredictEngine
from interplay.methods.effects.exemplar import typical_row
from interplay.methods.losses.evaluator import LossEvaluator
from interplay.results.importance import Importance

_MOST_PLAYERS = 1000


def drop_importance(query: Query, *, loss: Any = None, ratio: bool = False) -> Importance:
    """The change in one fold's loss when its model is fitted again without each player."""
    context, refit = query.context, query.context.refit
    if refit is None:
        raise ValueError(
            "Importance of kind 'drop' fits the model again without each feature. "
            "Use interplay.refits(model, X, y).importance('drop')."
        )
    evaluator = LossEvaluator.of(query, loss)
    if evaluator.actual is None:
        raise ValueError(
            "Importance of kind 'drop' compares losses, so it needs y and a model that estimates it."
        )
    if len(query.players) > _MOST_PLAYERS:
        raise ValueError(
            f"Each fold would be fitted {len(query.players):,} times; the limit is {_MOST_PLAYERS:,}. "
            "Name fewer features, or groups."
        )
    measure, whole, typical = (
        evaluator.measure(ratio),
        context.all_rows.table,
        typical_row(context.rows).table,
    )

    def loss_without(name: str, members: list[int]) -> np.ndarray:
        constants = {j: typical[j].take(np.zeros(len(whole), np.intp)) for j in members}
        table = whole.like(whole.build(np.arange(len(whole)), constants))
        try:
            model = refit(table)
        except Exception as error:
            if not members:
                raise
            raise ValueError(
                f"The model cannot be fitted with {name!r} held constant: {error}. Name the other features."
            ) from error
        reduced = replace(context, engine=PredictEngine(model, query.engine.runner))
        rows = replace(query.rows, table=table.take(query.rows.numbers))
        own = LossEvaluator.of(replace(query, context=reduced).over(rows), loss)
        return own.losses(reduced, rows, [], None)[0][0]

    # The full model is fitted again too, in case the user fitted it with settings that we do not have.
    base = loss_without("", [])
    players = query.engine.runner.track(iter(query.players.items()), len(query.players), "refits")
    values = evaluator.compared(base, np.array([loss_without(*player) for player in players]), ratio)
    info = query.info()
    return Importance(
        features=tuple(query.players),
        values=values,
        std_error=np.zeros_like(values),
        kind="drop",
        measure=replace(measure, name=f"{measure.name} when refitted without it"),
        rows=f"{len(query.rows):,} held-out rows",
        info=info.over_all_targets() if values.shape[1] < len(info.targets) else info,
    )
