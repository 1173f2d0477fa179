"""Exact Shapley values from every coalition."""

from math import comb

import numpy as np

from interplay.data.rows import blocks
from interplay.engines.predict import check_predictions
from interplay.methods.shapley.game import Game, Solution

MOST_PLAYERS = 22


def enumerate_coalitions(game: Game, interactions: bool) -> Solution:
    p, n_background = game.n_players, len(game.background)
    if p > MOST_PLAYERS:
        raise ValueError(
            f"Enumerating the coalitions of {p} players is out of reach; the limit is {MOST_PLAYERS}. "
            "Use method='sample', or groups to make fewer players."
        )
    check_predictions(len(game.rows) * n_background << p)
    coalitions = np.unpackbits(
        np.arange(1 << p, dtype="<u4").view(np.uint8).reshape(-1, 4), 1, p, "little"
    ).view(bool)
    pairs = np.argwhere(np.triu(np.ones((p, p)), 1)) if interactions else np.zeros((0, 2), int)

    def solve(block: slice) -> np.ndarray:
        points, worth = np.arange(block.start, block.stop), 0.0
        for part in blocks(n_background, max(1, game.batch >> p)):
            others = np.arange(part.start, part.stop)
            found = game.worth(points, np.repeat(others, 1 << p), np.tile(coalitions, (len(others), 1)))
            worth = worth + np.einsum(
                "z,nzck->nck", game.shares[part], found.reshape(len(points), len(others), 1 << p, -1)
            )
        return np.stack(
            [_index(np.asarray(worth), p, players) for players in [*np.arange(p)[:, None], *pairs]], axis=1
        )

    tasks = list(blocks(len(game.rows), max(1, game.batch // (n_background << p))))
    found = np.concatenate(list(game.runner.map(solve, tasks, "Shapley values")))
    return Solution(found[:, :p], None, pairs, found[:, p:]) if interactions else Solution(found)


def _index(worth: np.ndarray, n_players: int, players: np.ndarray) -> np.ndarray:
    """The Shapley value of one player, or the interaction index of two, from (rows, coalitions, targets)."""
    for player in players[::-1]:
        halves = worth.reshape(len(worth), -1, 2, 1 << int(player), worth.shape[-1])
        worth = (halves[:, :, 1] - halves[:, :, 0]).reshape(len(worth), -1, worth.shape[-1])
    rest = n_players - len(players)
    by_size = np.array([1 / ((rest + 1) * comb(rest, size)) for size in range(rest + 1)])
    return np.einsum("c,nck->nk", by_size[np.bitwise_count(np.arange(1 << rest))], worth)
