"""Which cluster each node belongs to, and the shapes drawn round clusters."""

from collections.abc import Callable, Sequence
from inspect import signature
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.path import Path
from scipy.spatial import ConvexHull

from interplay.errors import check_choice, listing

NO_CLUSTER = -1

_ALGORITHMS = {
    "greedy_modularity": nx.community.greedy_modularity_communities,
    "louvain": nx.community.louvain_communities,
    "label_propagation": nx.community.asyn_lpa_communities,
}
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class Clusters(NamedTuple):
    """Each node's cluster, numbered by first appearance, and the clusters' names if the user gave any."""

    of_node: np.ndarray
    names: list[str]


def run_on_graph(function: Callable[..., Any], graph: nx.Graph, weight: str = "weight") -> Any:
    """Call a NetworkX function with a fixed seed and our weights, if it takes them and has none bound."""
    parameters = signature(function).parameters
    bound = getattr(function, "keywords", {})
    offered = {"seed": 0, "weight": weight}
    return function(graph, **{key: offered[key] for key in offered if key in parameters and key not in bound})


def find_clusters(clusters: Any, graph: nx.Graph, features: Sequence[str]) -> Clusters:
    """Resolve the `clusters` option for the graph's nodes. Listed labels follow `features`."""
    if clusters is None:
        return Clusters(np.full(len(graph), NO_CLUSTER), [])
    if isinstance(clusters, str) or callable(clusters):
        communities = [group for group in _communities(clusters, graph) if len(group) > 1]
        labels = {node: number for number, group in enumerate(communities) for node in group}
        return Clusters(_numbered(labels, graph).of_node, [])
    return _numbered(_labels(clusters, features), graph)


def _communities(algorithm: Any, graph: nx.Graph) -> list[set[str]]:
    if isinstance(algorithm, str):
        check_choice("clusters", algorithm, _ALGORITHMS)
    if graph.number_of_edges() == 0:
        return []
    if callable(algorithm):
        groups = list(run_on_graph(algorithm, graph))
        if not all(np.iterable(group) and all(node in graph for node in group) for group in groups):
            raise ValueError(
                "A clusters function must return groups of feature names, such as a list of sets."
            )
        return [set(group) for group in groups]
    # Sets of strings iterate in a different order in each process; sets of integers do not.
    names = list(graph)
    found = run_on_graph(_ALGORITHMS[algorithm], nx.convert_node_labels_to_integers(graph))
    return [{names[place] for place in group} for group in found]


def _labels(clusters: Any, features: Sequence[str]) -> dict[str, Any]:
    if hasattr(clusters, "items"):
        labels = {str(name): label for name, label in clusters.items()}
        if labels.keys().isdisjoint(features):
            raise ValueError(f"clusters names none of the features. Use the names {listing(features)}.")
        return labels
    if not np.iterable(clusters) or len(listed := list(clusters)) != len(features):
        raise ValueError(
            f"clusters must give one label for each of the {len(features)} features, map names to labels, "
            f"or be a community algorithm: {listing(_ALGORITHMS)} or a function."
        )
    return dict(zip(features, listed, strict=True))


def _numbered(labels: dict[str, Any], graph: nx.Graph) -> Clusters:
    from pandas import Series

    numbers, names = Series([labels.get(node) for node in graph], dtype=object).factorize()
    return Clusters(numbers, [str(name) for name in names])


def hulls(centres: np.ndarray, radii: np.ndarray, members: np.ndarray, pad: float) -> list[np.ndarray]:
    """Polygons round the members: their rounded convex hull or, if that touches an outsider, a disc each."""
    rims = centres[:, None] + radii[:, None, None] * _UNIT_CIRCLE
    discs = rims[members] + pad * _UNIT_CIRCLE
    points = discs.reshape(-1, 2)
    hull = points[ConvexHull(points).vertices]
    return list(discs) if Path(hull).contains_points(rims[~members].reshape(-1, 2)).any() else [hull]
