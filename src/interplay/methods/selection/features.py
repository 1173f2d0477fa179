"""Which features the mean of the response depends on, given the others, at a stated false discovery rate."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from interplay.context.query import Query
from interplay.engines.base import Change
from interplay.errors import check_count
from interplay.methods.importance.losses import LOSSES, named_loss
from interplay.methods.importance.permutation import LossEvaluator
from interplay.methods.importance.similar_rows import donors_near
from interplay.methods.selection.adjustment import Block, Dictionary, Scope, Span
from interplay.methods.selection.held_out import HeldOut
from interplay.methods.selection.responses import Response
from interplay.methods.selection.significance import Alternative, Trial, p_value, q_values
from interplay.results.importance import Importance
from interplay.results.selection import Selection

_LEAST_ROWS = 30
_N_STAND_INS = 4
# How a test's level is shared among the model's own direction, the feature's curves and its products with others.
_MODEL_SHARE, _CURVE_SHARE, _PRODUCT_SHARE = 0.3, 0.55, 0.15


def select_features(query: Query, fdr: float, loss: Any, n_repeats: int) -> Selection:
    """Test each player on the query's rows."""
    check_count("n_repeats", n_repeats)
    held_out = HeldOut.of(query, fdr, _LEAST_ROWS)
    query = held_out.query
    evaluator = _evaluator(query, loss)
    tests, rng = _FeatureTests(held_out), query.context.rng("selection")
    p_values, rises = np.ones(len(query.players)), np.zeros((len(query.players), len(query.rows)))
    for place, members in enumerate(query.players.values()):
        expected, predictors = tests.expect(place)
        donors = donors_near(expected[:, None], query.rows, np.arange(len(query.rows)), n_repeats, rng)
        change = Change.borrowing(query.rows, members, donors)
        [resampled] = query.engine.individual(query.rows, [change], query.output)
        if tests.moves(resampled) or tests.moves(tests.without[place][:, None]):
            p_values[place] = tests.p_value(place, predictors, resampled)
            rises[place] = _rises(evaluator, held_out, tests.intact, resampled)

    shares = query.rows.shares()
    means, n_effective = rises @ shares, 1 / np.sum(shares**2)
    importance = Importance(
        features=tuple(query.players),
        values=means,
        std_error=np.sqrt((rises - means[:, None]) ** 2 @ shares**2 * n_effective / (n_effective - 1)),
        kind="permutation",
        measure=evaluator.measure(conditional=True),
        rows=f"{len(query.rows):,} held-out rows",
        info=query.info(*held_out.notes, exact=False).over_all_targets(),
    )
    return Selection(importance=importance, p_values=p_values, q_values=q_values(p_values), fdr=float(fdr))


def _evaluator(query: Query, loss: Any) -> LossEvaluator:
    # A root is no mean over rows, so RMSE is shown as MSE.
    evaluator = LossEvaluator.of(query, "mse" if named_loss(loss) is LOSSES["rmse"] else loss, ratio=False)
    if evaluator.loss.per_row is None:
        raise ValueError(
            f"Selection needs a loss for each row, which {evaluator.loss.name} is not. Use 'mse' or 'log_loss'."
        )
    return evaluator


def _rises(
    evaluator: LossEvaluator, held_out: HeldOut, intact: np.ndarray, resampled: np.ndarray
) -> np.ndarray:
    """Each row's mean rise in loss."""
    per_row, actual = evaluator.loss.per_row, held_out.actual[:, None, held_out.places]
    assert per_row is not None
    return (per_row(actual, resampled) - per_row(actual, intact[:, None])).mean(axis=(1, 2))


class _FeatureTests:
    """The work that the players' tests share. A player is given by its place in the query.

    Attributes
    ----------
    intact : (rows, targets) the model's predictions.
    without : for each player, their mean over a few fixed values of it: a function of the other features alone.
    """

    def __init__(self, held_out: HeldOut) -> None:
        query, rows = held_out.query, held_out.query.rows
        self._held_out, self._players = held_out, list(query.players.values())
        self._rounding = 10 * query.engine.rounding(rows, query.output)
        self.intact = query.engine.predict(rows, query.output)
        stand_ins = rows.draw(_N_STAND_INS, query.context.rng("stand-ins"))[None]
        changes = [Change.borrowing(rows, members, stand_ins) for members in self._players]
        self.without = [found.mean(axis=1) for found in query.engine.individual(rows, changes, query.output)]
        strengths = np.zeros(rows.table.width)
        for members, without in zip(self._players, self.without, strict=True):
            strengths[members] = np.var(self.intact - without)
        self._dictionary = held_out.dictionary(strengths)
        self._fits = list(self._full_fits())

    def moves(self, predictions: np.ndarray) -> bool:
        """Whether predictions (rows, variants, targets) differ from the intact ones by more than rounding."""
        return bool((np.abs(predictions - self.intact[:, None]) > self._rounding).any())

    def expect(self, player: int) -> tuple[np.ndarray, tuple[Block, ...]]:
        """What the other features lead one to expect of a player, and the blocks that tell it.

        A category or group is summed up by its effect in the model.
        """
        members, rows = self._players[player], self._held_out.query.rows
        span, curves = Span.constant(rows.weights_of()), _curves(self._dictionary, members)
        if curves[0].shape[1] == 1:
            summary = curves[0][:, 0]
        else:
            effects = self.intact - self.without[player]
            own = span.plus([Block(frozenset(members), curves[-1])])
            summary = own.fitted(effects[:, effects.var(axis=0).argmax()])
        span = self._dictionary.extend(span, summary, Scope(barred=frozenset(members)))
        return (span.fitted(summary) - summary.mean()) / (summary.std() or 1.0), span.blocks

    def p_value(self, player: int, predictors: tuple[Block, ...], resampled: np.ndarray) -> float:
        """Test a player, given the blocks that predict it and the model's predictions when it is resampled."""
        members = self._players[player]
        scope, trials = Scope(barred=frozenset(members)), []
        for column, response, start, target, blocks in self._fits:
            guides, alternatives = [], []
            if self._held_out.trusts_model:
                without = response.linked(self.without[player][:, column])
                guides.append(Block(frozenset(), (without - without.mean())[:, None]))
                effect = response.linked(self.intact[:, column]) - response.linked(
                    resampled[..., column]
                ).mean(1)
                alternatives.append(Alternative(effect[:, None], _MODEL_SHARE, signed=True))
            kept = [block for block in blocks if scope.allows(block.features)]
            span = start.plus([*kept, *predictors, *guides])
            if len(kept) < len(blocks):
                span = self._dictionary.extend(span, target, scope)
            alternatives += self._free_alternatives(members, span, target)
            trials.append(Trial(response, span, target, alternatives))
        return p_value(trials, self._dictionary, Scope(barred=scope.barred, conjunctions=True))

    def _full_fits(self) -> Iterator[tuple[int, Response, Span, np.ndarray, tuple[Block, ...]]]:
        """For each target, its linearised problem and the blocks that explain it when no feature is barred."""
        held_out = self._held_out
        for column, place in enumerate(held_out.places):
            response = Response(held_out.family, held_out.actual[:, place], held_out.query.rows.weights_of())
            if response.varies:
                start, target = response.linearised(self._dictionary, held_out.offsets)
                full = self._dictionary.extend(start, target, Scope(conjunctions=True))
                yield column, response, start, target, full.blocks

    def _free_alternatives(self, members: list[int], span: Span, target: np.ndarray) -> list[Alternative]:
        """The alternatives that owe nothing to the model. Products pay for every partner that was screened."""
        dictionary, residual = self._dictionary, span.residual(target)
        spare = 1.0 if self._held_out.trusts_model else 1 / (1 - _MODEL_SHARE)
        curves = _curves(dictionary, members)
        found = [Alternative(curve, spare * _CURVE_SHARE / len(curves)) for curve in curves]
        pairs = [pair for pair in dictionary.likely_pairs(span, residual) if set(pair) & set(members)]
        for pair in islice(pairs, 2):
            blocks = dictionary.products(*pair)
            share = spare * _PRODUCT_SHARE / len(pairs) / len(blocks)
            found += [Alternative(block.columns, share) for block in blocks]
        return found


def _curves(dictionary: Dictionary, members: list[int]) -> list[np.ndarray]:
    """Bases for the sum of some features' own effects, from coarse to fine."""
    own = [dictionary.bases[j].alone for j in members]
    return [
        np.hstack([bases[min(level, len(bases) - 1)] for bases in own]) for level in range(max(map(len, own)))
    ]
