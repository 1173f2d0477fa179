from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from interplay.results.vivi import Vivi
from tests.plots.checks import assert_legible
from tests.plots.matrices import artist, bars, caption, example, long_names

VIVI = Vivi([[4, 0.9, 0.2, 0], [0.9, 1, 0.5, 0], [0.2, 0.5, 2, 0], [0, 0, 0, 0]], list("abcd"))
SQUARE = np.array([(0, 0), (100, 0), (100, 1), (0, 1)])


def nodes(ax):
    names = [text.get_text() for text in ax.texts if text.get_gid() != "caption"]
    return dict(zip(names, map(tuple, artist(ax, "nodes").get_offsets().tolist()), strict=True))


def edges(ax):
    name_at = {point: name for name, point in nodes(ax).items()}
    segments = artist(ax, "edges").get_segments()
    return ["".join(sorted(name_at[tuple(end)] for end in segment)) for segment in segments]


def covered(ax):
    """For each cluster, the nodes whose centre or rim lies under its shading."""
    ax.figure.draw_without_rendering()
    centres = ax.transData.transform(list(nodes(ax).values()))
    radii = artist(ax, "nodes").get_widths() / 2 * ax.bbox.width
    probes = centres[:, None] + radii[:, None, None] * [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)]
    found = {}
    for patch in ax.patches:
        inside = patch.contains_points(probes.reshape(-1, 2), radius=0).reshape(len(centres), -1).any(axis=1)
        found.setdefault(patch.get_gid(), set()).update(np.array(list(nodes(ax)))[inside].tolist())
    return sorted(map(sorted, found.values()))


def test_size_and_colour_follow_the_values_and_strong_edges_are_on_top():
    ax = VIVI.network()
    assert edges(ax) == ["ac", "bc", "ab"]
    assert_array_equal(artist(ax, "edges").get_array(), [0.2, 0.5, 0.9])
    assert (np.diff(artist(ax, "edges").get_linewidths()) > 0).all()
    assert artist(ax, "nodes").get_widths().argsort().tolist() == [3, 1, 2, 0]
    assert artist(ax, "nodes").get_facecolors().sum(axis=1).argsort().tolist() == [0, 2, 1, 3]


def test_the_circle_runs_clockwise_from_the_top():
    assert_allclose(list(nodes(VIVI.network()).values()), [(0, 1), (1, 0), (0, -1), (-1, 0)], atol=1e-12)


def test_the_threshold_is_strict_and_leaves_the_scales_alone():
    ax = VIVI.network(threshold=0.5, drop_unconnected=True)
    assert (edges(ax), list(nodes(ax))) == (["ab"], ["a", "b"])
    assert bars(ax.figure)["interaction"].get_ylim() == (0, 0.9)
    assert caption(ax) == "Edges: interactions above 0.5. Unconnected features left out: 2."


def test_a_threshold_above_every_edge_leaves_none():
    ax = VIVI.network(threshold=1, clusters="louvain", layout="spring")
    assert (edges(ax), len(nodes(ax)), caption(ax)) == ([], 4, "No interaction is above 1.")
    empty = VIVI.network(threshold=1, drop_unconnected=True)
    assert len(empty.collections) == 0
    assert_legible(empty)


def test_a_dense_network_keeps_its_strongest_edges_unless_told_otherwise():
    assert len(edges(example(40).network())) == 500
    assert len(edges(example(40).network(threshold=0))) == 40 * 39 // 2


def test_marks_are_on_their_edges():
    vivi = example(9, marks=True)
    ax = vivi.network()
    (dotted,) = artist(ax, "dependent").get_segments()
    assert set(map(tuple, dotted)) == {nodes(ax)["x0"], nodes(ax)["x1"]}
    dashed = [pattern is not None for _, pattern in artist(ax, "edges").get_linestyles()]
    assert_array_equal(dashed, artist(ax, "edges").get_array() < 0.01)


@pytest.mark.parametrize(
    "layout",
    [SQUARE, dict(zip("dcba", SQUARE[::-1], strict=True)), pd.DataFrame(SQUARE, index=list("abcd"))[::-1]],
)
def test_given_coordinates_stay_with_their_nodes(layout):
    ax = VIVI.network(layout=layout, drop_unconnected=True)
    assert nodes(ax) == {"a": (0, 0), "b": (100, 0), "c": (100, 1)}


@pytest.mark.parametrize(
    "layout", ["spring", "kamada_kawai", "spectral", nx.shell_layout, partial(nx.spring_layout, seed=3)]
)
def test_labels_do_not_collide_in_any_layout(layout):
    assert_legible(example(25, long_names(25)).network(layout=layout, threshold=0.2))


@pytest.mark.parametrize("layout", ["circle", "spring"])
@pytest.mark.parametrize("sizes", [(1, 1), (2, 3, 4), (1, 23), (1, 58, 1), (3,) * 10])
def test_each_hull_holds_its_members_and_no_one_else(layout, sizes):
    labels = np.random.default_rng(0).permutation(np.repeat(range(len(sizes)), sizes))
    vivi = example(len(labels))
    ax = vivi.network(clusters=labels, layout=layout)
    members = [sorted(np.array(vivi.features)[labels == label]) for label in range(len(sizes))]
    assert len(ax.patches) == len(sizes)
    assert covered(ax) == sorted(members)
    assert not any(a.get_path().intersects_path(b.get_path()) for a, b in combinations(ax.patches, 2))
    assert_legible(ax)


def test_an_outsider_between_fixed_members_is_not_covered():
    ax = VIVI.network(layout=[(0, 0), (1, 0), (2, 0), (1, 1)], clusters={"a": "ends", "c": "ends", "d": None})
    assert covered(ax) == [["a", "c"]]


@pytest.mark.parametrize(
    "algorithm", ["greedy_modularity", "louvain", "label_propagation", nx.connected_components]
)
def test_communities_are_found_in_the_thresholded_graph(algorithm):
    group = np.array([0, 1, 0, 1, 0, 1, 2])
    ax = Vivi(np.where(group[:, None] == group, 1, 0.1)).network(clusters=algorithm, threshold=0.5)
    assert covered(ax) == [["x0", "x2", "x4"], ["x1", "x3", "x5"]]


def test_facets_share_their_positions():
    figure = example(6, classes=("a", "b")).network(layout="spring", threshold=0.2, drop_unconnected=True)
    assert nodes(figure.axes[0]) == nodes(figure.axes[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": np.zeros((3, 2))}, r"shape \(4, 2\)"),
        ({"layout": {"a": (0, 0)}}, "no coordinates for 'b'"),
        ({"layout": "sprung"}, "Did you mean 'spring'"),
        ({"layout": "bfs"}, "cannot be applied"),
        ({"clusters": [1, 2]}, "each of the 4 features"),
        ({"clusters": {"z": 1}}, "none of the features"),
        ({"clusters": "leuven"}, "'louvain'"),
        ({"clusters": lambda graph: [1, 1, 2, 2]}, "groups of feature names"),
        ({"threshold": "high"}, "must be a number"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        VIVI.network(**options)
