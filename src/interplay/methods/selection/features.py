"""Which features the mean of the response depends on, given the others, at a stated false discovery rate."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from interplay.context.query import Query
from interplay.engines.base import Change
from interplay.errors import check_count
from interplay.methods.importance.similar_rows import donors_near
from interplay.methods.losses.evaluator import LossEvaluator
from interplay.methods.losses.named import LOSSES
from interplay.methods.selection.adjustment import Block, Dictionary, Scope, Span
from interplay.methods.selection.held_out import HeldOut
from interplay.methods.selection.responses import Response
from interplay.methods.selection.significance import Alternative, NullFit, p_value, q_values
from interplay.models import Output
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
    tests, rng = _FeatureTests(held_out, evaluator.output), query.context.rng("selection")
    p_values, rises = np.ones(len(query.players)), np.zeros((len(query.players), len(query.rows)))
    for place, members in enumerate(query.players.values()):
        expected, predictors = tests.expect(place)
        donors = donors_near(expected[:, None], query.rows, np.arange(len(query.rows)), n_repeats, rng)
        change = Change.borrowing(query.rows, members, donors)
        [resampled] = query.engine.individual(query.rows, [change], evaluator.output)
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
    adjusted = q_values(p_values, len(query.features) / held_out.n_searched)
    return Selection(importance=importance, p_values=p_values, q_values=adjusted, fdr=float(fdr))


def _evaluator(query: Query, loss: Any) -> LossEvaluator:
    evaluator = LossEvaluator.of(query, loss)
    # Neither a root nor a classifier's default loss is a mean over rows.
    if evaluator.loss is LOSSES["rmse"] or (loss is None and evaluator.loss.per_row is None):
        return LossEvaluator.of(query, "mse")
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


class _FullFit(NamedTuple):
    """A response's linearised problem, and the blocks that explain it when no feature is barred."""

    response: Response
    column: int | None  # of the model's predictions, if they estimate this response
    start: Span
    target: np.ndarray
    full: Span


class _FeatureTests:
    """The work that the players' tests share. A player is given by its place in the query.

    Attributes
    ----------
    intact : (rows, targets) the model's predictions.
    without : for each player, their mean over a few fixed values of it: a function of the other features alone.
    """

    def __init__(self, held_out: HeldOut, output: Output) -> None:
        query, rows = held_out.query, held_out.query.rows
        self._held_out, self._players = held_out, list(query.players.values())
        self._rounding = 10 * query.engine.rounding(rows, output)
        self.intact = query.engine.predict(rows, output)
        stand_ins = rows.draw(_N_STAND_INS, query.context.rng("stand-ins"))[None]
        changes = [Change.borrowing(rows, members, stand_ins) for members in self._players]
        self.without = [found.mean(axis=1) for found in query.engine.individual(rows, changes, output)]
        strengths = {
            j: float(np.var(self.intact - without))
            for members, without in zip(self._players, self.without, strict=True)
            for j in members
        }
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
        for response, column, start, target, full in self._fits:
            guides, alternatives = [], []
            if self._held_out.trusts_model and column is not None:
                guides.append(Block.of(response.linked(self.without[player][:, column])))
                others = response.linked(resampled[..., column]).mean(axis=1)
                effect = response.linked(self.intact[:, column]) - others
                alternatives.append(Alternative(effect[:, None], _MODEL_SHARE, signed=True))
            kept = [block for block in full.blocks if scope.allows(block.features)]
            span = start.plus([*kept, *predictors, *guides])
            if len(kept) < len(full.blocks):
                span = self._dictionary.extend(span, target, scope)
            spare = 1.0 if alternatives else 1 / (1 - _MODEL_SHARE)
            alternatives += self._free_alternatives(members, span, target, spare)
            trials.append(NullFit(response, span, target, alternatives))
        return p_value(trials, self._dictionary, Scope(barred=scope.barred, conjunctions=True))

    def _full_fits(self) -> Iterator[_FullFit]:
        """One for each target. Quantiles depend on the centre and the spread of y, so they get one for each."""
        held_out, weights = self._held_out, self._held_out.query.rows.weights_of()
        responses = [
            Response(held_out.family, held_out.actual[:, place], weights) for place in held_out.places
        ]
        if held_out.query.context.model.task.name == "quantiles":
            yield (centre := self._fit(responses[0], 0))
            distances = np.abs(centre.target - centre.full.fitted(centre.target))
            yield self._fit(replace(centre.response, values=distances), None)
        else:
            yield from (self._fit(one, column) for column, one in enumerate(responses) if one.varies)

    def _fit(self, response: Response, column: int | None) -> _FullFit:
        start, target = response.linearised(self._dictionary, self._held_out.offsets)
        return _FullFit(
            response, column, start, target, self._dictionary.extend(start, target, Scope(conjunctions=True))
        )

    def _free_alternatives(
        self, members: list[int], span: Span, target: np.ndarray, spare: float
    ) -> list[Alternative]:
        """The alternatives that owe nothing to the model. Products pay for every partner that was screened."""
        dictionary, residual = self._dictionary, span.residual(target)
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
    own = [dictionary.bases(j).alone for j in members]
    return [
        np.hstack([bases[min(level, len(bases) - 1)] for bases in own]) for level in range(max(map(len, own)))
    ]
