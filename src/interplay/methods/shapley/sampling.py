"""Shapley values from random orders of the players, with standard errors.

A draw is one background row and one order, walked forwards and backwards, which is exact for interactions
of two players. Its values add up to the gap between the two rows' outputs.

With a small background, each round gives every background row a draw of its own, so only the orders add
noise. With a large one, one anchor row is explained against all of it, and other rows are sampled as
differences from the anchor, in which each feature's own effect cancels. Either way the sum stays exact.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from interplay.context.budget import LEAST_DRAWS, draw_cost
from interplay.data.rows import blocks
from interplay.engines.predict import check_predictions
from interplay.methods.shapley.game import Game, Solution
from interplay.notes import Note, Topic
from interplay.results.info import Z_95

_STAGE_CELLS = 1 << 22


@dataclass(frozen=True)
class _Stage:
    others: np.ndarray  # (rounds, strata) background rows
    seed: int


def sample_orders(game: Game, tolerance: np.ndarray, budget: int, rng: np.random.Generator) -> Solution:
    """Draw until each row's standard errors are within the tolerance, or it has used `budget` predictions."""
    n_background, cost = len(game.background), draw_cost(game.n_players)
    most_draws = max(LEAST_DRAWS, budget // cost)
    in_rounds = 2 * n_background <= most_draws
    strata = game.shares if in_rounds else np.ones(1)
    stages = list(_stages(game, len(strata), most_draws, in_rounds, rng))
    check_predictions(len(game.rows) * stages[0].others.size * cost)

    anchor = None if in_rounds else _anchor(game, rng)
    anchor_mean = 0.0 if anchor is None else np.einsum("z,zpk->pk", game.shares, anchor)

    def solve(block: slice) -> tuple[np.ndarray, np.ndarray]:
        points = np.arange(block.start, block.stop)
        shape = (len(points), len(strata), game.n_players, game.n_targets)
        origin, sums, squares = np.zeros((3, *shape))
        values, variances = np.zeros((2, len(points), *shape[2:]))
        active, rounds = np.arange(len(points)), 0
        for stage in stages:
            found = _draws(game, points[active], stage) - (0.0 if anchor is None else anchor[stage.others])
            origin = found[:, 0].copy() if rounds == 0 else origin  # keeps the sums of squares precise
            found -= origin[active, None]
            sums[active] += found.sum(axis=1)
            squares[active] += (found**2).sum(axis=1)
            rounds += len(stage.others)
            means = sums[active] / rounds
            spread = np.maximum(squares[active] / rounds - means**2, 0.0) / (rounds - 1)
            values[active] = np.einsum("s,nspk->npk", strata, origin[active] + means)
            variances[active] = _widened_sum(strata[:, None, None] ** 2 * spread, rounds - 1)
            active = active[(variances[active] > tolerance**2).any(axis=(1, 2))]
            if not len(active):
                break
        return values + anchor_mean, variances

    size = max(1, game.batch // (stages[0].others.size * cost))
    tasks = list(blocks(len(game.rows), size))
    values, variances = map(
        np.concatenate, zip(*game.runner.map(solve, tasks, "Shapley values"), strict=True)
    )
    n_short = int((variances > tolerance**2).any(axis=(1, 2)).sum())
    notes = (Note(Topic.BUDGET_SPENT, (n_short, most_draws * cost)),) if n_short else ()
    return Solution(values, variances, notes=notes)


def _widened_sum(variances: np.ndarray, freedom: int) -> np.ndarray:
    """Add up the strata's variances, widened so that 1.96 errors still cover 95% if few draws carry the sum."""
    from scipy.special import stdtrit

    total, squares = variances.sum(axis=1), (variances**2).sum(axis=1)
    freedoms = freedom * np.divide(
        total**2, squares, out=np.ones_like(total), where=squares > 0
    )  # Welch, 1947
    return total * (stdtrit(freedoms, 0.975) / Z_95) ** 2


def _stages(
    game: Game, n_strata: int, most_draws: int, in_rounds: bool, rng: np.random.Generator
) -> Iterator[_Stage]:
    """Stages that each add half as many rounds again. All rows share them, so batching changes nothing."""
    done, most = 0, most_draws // n_strata
    largest = max(2, _STAGE_CELLS // (n_strata * game.n_players * game.n_targets))
    while done < most:
        rounds = min(most - done, largest, max(1, done // 2) if done else max(2, -(-LEAST_DRAWS // n_strata)))
        others = (
            np.tile(np.arange(n_strata), (rounds, 1))
            if in_rounds
            else game.background.draw(rounds, rng)[:, None]
        )
        yield _Stage(others, int(rng.integers(1 << 63)))
        done += rounds


def _anchor(game: Game, rng: np.random.Generator) -> np.ndarray:
    """One draw of the first row against each background row: (background, players, targets).

    Its noise does no harm: the same draws are subtracted again where background rows are sampled.
    """
    parts = blocks(len(game.background), max(1, game.batch // draw_cost(game.n_players)))
    stages = [_Stage(np.arange(part.start, part.stop)[None], int(rng.integers(1 << 63))) for part in parts]
    return np.concatenate(
        list(game.runner.map(lambda stage: _draws(game, np.zeros(1, int), stage)[0, 0], stages, "Background"))
    )


def _draws(game: Game, points: np.ndarray, stage: _Stage) -> np.ndarray:
    """The values that a stage's draws give: (points, rounds, strata, players, targets)."""
    p, others = game.n_players, stage.others.ravel()
    turn = np.random.default_rng(stage.seed).permuted(np.tile(np.arange(p), (len(others), 1)), axis=1)
    result = np.empty((len(points), len(others), p, game.n_targets))
    for part in blocks(len(others), max(1, game.batch // draw_cost(p))):
        # A loop from nobody to everybody and back: players join in order, then leave in the same order.
        joined = turn[part, None, :] < np.arange(p)[:, None]
        loop = np.concatenate([joined, ~joined], axis=1)
        worth = game.worth(points, np.repeat(others[part], 2 * p), loop.reshape(-1, p)).reshape(
            len(points), -1, 2 * p, game.n_targets
        )
        steps = np.roll(worth, -1, axis=2) - worth
        by_turn = (steps[:, :, :p] - steps[:, :, p:]) / 2
        result[:, part] = np.take_along_axis(by_turn, turn[None, part, :, None], axis=2)
    return result.reshape(len(points), *stage.others.shape, p, -1)
