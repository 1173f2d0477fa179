"""Paths through the features whose consecutive pairs are the strong interactions."""

from collections.abc import Iterable
from itertools import chain, pairwise
from numbers import Real
from typing import NamedTuple

import numpy as np

from interplay.errors import check_choice

_DEFAULT_QUANTILE = 0.8


class _Edge(NamedTuple):
    first: int
    second: int
    weight: float

    def other(self, node: int) -> int:
        return self.second if node == self.first else self.first


# The edges at each node, heaviest first.
_Incidence = dict[int, list[_Edge]]


def zen_paths(strength: np.ndarray, cutoff: float | None, method: str, connect: bool) -> list[list[int]]:
    """Paths of positions that cover every lower-triangle entry of `strength` above the cutoff."""
    check_choice("method", method, ("greedy", "strict"))
    edges = _edges_above(strength, cutoff)
    walk = _greedy_walk(edges) if method == "greedy" and len(edges) > 1 else None
    paths = _strict_chains(edges) if walk is None else _cut_at_bridges(walk, edges)
    return [list(chain.from_iterable(paths))] if connect else paths


def _edges_above(strength: np.ndarray, cutoff: float | None) -> list[_Edge]:
    if cutoff is not None and not isinstance(cutoff, Real):
        raise TypeError(f"cutoff must be a number or None, not {cutoff!r}.")
    columns, rows = np.triu_indices(len(strength), 1)
    weights = strength[rows, columns]
    known = weights[~np.isnan(weights)]
    if len(known) == 0:
        raise ValueError("A zen path needs a pair of features with a known interaction; there is none.")
    if cutoff is None:
        # Where the strongest pairs tie, or there is only one, nothing lies above the quantile.
        cutoff = min(np.quantile(known, _DEFAULT_QUANTILE), np.nextafter(known.max(), 0))
    kept = np.flatnonzero(weights > cutoff)
    if len(kept) == 0:
        raise ValueError(
            f"No interaction is above the cutoff {cutoff:.4g}; the strongest is {known.max():.4g}. "
            "Pass a cutoff below that."
        )
    return [_Edge(int(rows[place]), int(columns[place]), float(weights[place])) for place in kept]


def _heaviest_first(edges: Iterable[_Edge]) -> list[_Edge]:
    return sorted(edges, key=lambda edge: -edge.weight)


def _strict_chains(edges: list[_Edge]) -> list[list[int]]:
    chains: list[list[int]] = []
    for edge in _heaviest_first(edges):
        ends = [edge.first, edge.second]
        if chains and len(chains[-1]) == 2 and chains[-1][0] in ends:
            chains[-1].reverse()
        if chains and chains[-1][-1] in ends:
            chains[-1].append(edge.other(chains[-1][-1]))
        else:
            chains.append(ends)
    return chains


def _greedy_walk(edges: list[_Edge]) -> list[int] | None:
    """An Eulerian walk that takes heavy edges early, or None if the graph has no natural one."""
    import networkx as nx

    if not nx.is_connected(nx.Graph([edge[:2] for edge in edges])):
        return None
    incidence = _incidence(edges)
    pairs = _pair_odd_nodes(incidence)
    if pairs is None:
        return None
    weights = {frozenset(edge[:2]): edge.weight for edge in edges}
    lightest = min(weights.values()) - 1
    added = [_Edge(*pair, weights.get(frozenset(pair), lightest)) for pair in pairs]
    enlarged = _incidence(edges, added)
    start = _start(enlarged)
    # The walk need not return to its start, so the edge that would close it is spare.
    needed = [edge for edge in added if start not in edge[:2]]
    return _eulerian_walk(_incidence(edges, needed), start)


def _incidence(edges: list[_Edge], added: Iterable[_Edge] = ()) -> _Incidence:
    nodes = [edge.first for edge in edges] + [edge.second for edge in edges]
    incidence: _Incidence = {node: [] for node in nodes}
    for edge in _heaviest_first([*edges, *added]):
        incidence[edge.first].append(edge)
        incidence[edge.second].append(edge)
    return incidence


def _heaviest_ends(incidence: _Incidence) -> list[int]:
    heaviest = max((edges[0] for edges in incidence.values()), key=lambda edge: edge.weight)
    return [node for node in incidence if node in heaviest[:2]]


def _start(incidence: _Incidence) -> int:
    """The end of the heaviest edge from which the walk's second step is the heavier."""
    return min(_heaviest_ends(incidence), key=lambda node: incidence[node][1].weight)


def _pair_odd_nodes(incidence: _Incidence) -> list[tuple[int, int]] | None:
    odd = [node for node, edges in incidence.items() if len(edges) % 2]
    if len(odd) <= 2:
        return [(odd[0], odd[1])] if odd else []
    if any(len(incidence[node]) == 1 for node in _heaviest_ends(incidence)):
        return None
    total = {node: sum(edge.weight for edge in incidence[node]) for node in odd}
    pairs = []
    if (start := _start(incidence)) in odd:
        odd.remove(start)
        finish = min(odd, key=lambda node: total[node] / len(incidence[node]))
        odd.remove(finish)
        pairs.append((start, finish))
    odd.sort(key=lambda node: -total[node])
    return pairs + [(odd[place], odd[-1 - place]) for place in range(len(odd) // 2)]


def _eulerian_walk(unused: _Incidence, start: int) -> list[int]:
    """Hierholzer's algorithm, always leaving by the heaviest edge. Empties `unused`."""
    trail, finished = [start], []
    while trail:
        node = trail[-1]
        if unused[node]:
            edge = unused[node].pop(0)
            unused[edge.other(node)].remove(edge)
            trail.append(edge.other(node))
        else:
            finished.append(trail.pop())
    return finished[::-1]


def _cut_at_bridges(walk: list[int], edges: list[_Edge]) -> list[list[int]]:
    """Break the walk wherever it steps between features that failed the cutoff."""
    passed = {frozenset(edge[:2]) for edge in edges}
    paths = [walk[:1]]
    for step in pairwise(walk):
        if frozenset(step) not in passed:
            paths.append([])
        paths[-1].append(step[1])
    return paths
