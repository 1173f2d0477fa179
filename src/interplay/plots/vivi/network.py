"""The importance and interaction matrix as a network."""

from numbers import Real
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon

from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import ColourScale, LegendEntry, group_colours
from interplay.plots.core.feature_axis import Limits
from interplay.plots.core.figure_frame import FigureFrame, inner_size
from interplay.plots.core.panels import open_blank
from interplay.plots.vivi import shared
from interplay.plots.vivi.network_layout import (
    NetworkGeometry,
    NodeClusters,
    find_clusters,
    hulls,
    lay_out,
    measure,
    natural_size,
)
from interplay.plots.vivi.shared import ViviScales
from interplay.results.vivi import Vivi

_DASHES = (0, (2.2, 1.6))
_DOTS = (0, (1, 1.6))
_MOST_EDGES = 500
_MOST_EDGES_AVOIDED = 40


class _Edges(NamedTuple):
    """The edges of one panel, weakest first, so that the strong ones are drawn on top."""

    ends: np.ndarray  # (n_edges, 2) node positions
    values: np.ndarray
    dependent: np.ndarray
    uncertain: np.ndarray


def network(
    vivi: Vivi,
    *,
    threshold: float | None = None,
    drop_unconnected: bool = False,
    layout: Any = "circle",
    clusters: Any = None,
    importance_palette: style.Palette = style.IMPORTANCE,
    interaction_palette: style.Palette = style.INTERACTION,
    importance_limits: Limits | None = None,
    interaction_limits: Limits | None = None,
    max_features: int | None = None,
    title: str | None = None,
    figsize: FigureSize | None = None,
    columns: int | None = None,
    ax: Any = None,
) -> Axes | Figure:
    """Draw importance as the size and colour of nodes, and interaction as the width and colour of edges.

    Edges come from the lower triangle. The scales are set before any edge or node is dropped.

    Parameters
    ----------
    threshold : keep the edges strictly above it; by default all that are not 0, up to the 500 strongest.
    drop_unconnected : whether to leave out nodes that have no edge.
    layout : str, function or coordinates
        "circle" (clockwise from the top); the name of a NetworkX layout, such as "spring" or
        "kamada_kawai"; a function from a NetworkX graph to positions; or (x, y) for each feature,
        as a mapping or a (p, 2) array.
    clusters : labels, str or function
        A label for each feature, as a mapping or a list (None for no cluster); "greedy_modularity",
        "louvain" or "label_propagation"; or a function from the graph to groups of names. Clusters are
        placed side by side and shaded. Given coordinates are never moved: where a hull would cover an
        outsider, each member is shaded alone.
    importance_palette, interaction_palette, importance_limits, interaction_limits, max_features, title
        As in `Vivi.heatmap`, and so are `figsize`, `columns` and `ax`.

    Returns
    -------
    The Axes, or the Figure if there are several targets. They share their nodes and positions.
    """
    if threshold is not None and (not isinstance(threshold, Real) or np.isnan(threshold)):
        raise ValueError(f"threshold must be a number or None, not {threshold!r}.")
    features, canvas = vivi.features, Canvas(ax, figsize, columns)
    vivi = shared.legible_part(vivi, max_features, canvas)
    scales = shared.fit_scales(
        vivi,
        vivi.values[np.tril_indices(len(vivi.features), -1)],
        (importance_palette, interaction_palette),
        (importance_limits, interaction_limits),
    )
    threshold = _legible_threshold(vivi) if threshold is None else threshold
    graph = _graph(vivi, threshold)
    unconnected = list(nx.isolates(graph)) if drop_unconnected else []
    caption = _caption(vivi, threshold, graph, len(unconnected))
    titles, bars = shared.titles(vivi.info, title), scales.in_use(vivi)
    graph.remove_nodes_from(unconnected)
    if len(graph) == 0:
        axes = open_blank(titles, FigureFrame(caption=caption), (3.5, 1.0), canvas)
        for one in axes:
            one.text(0.5, 0.5, "No connected features", ha="center", transform=one.transAxes)
        return style.drawn(axes)

    vivi = vivi.select(graph)
    groups = find_clusters(clusters, graph, features)
    positions = lay_out(layout, graph, groups.of_node, features)
    if groups.of_node.max() >= 0 and not groups.names:
        caption = captions.join(caption, "Shading: communities of interacting features.")
    edges = [_edges(vivi, output, threshold) for output in range(len(titles))]
    importance = vivi.info.by_output(vivi.importance) if shared.has_importance(vivi) else None
    frame = FigureFrame(bars, _legend(vivi, edges, groups), caption, hides_data=True)
    names = [vivi.info.naming.name(name) for name in vivi.features]
    axes = open_blank(titles, frame, natural_size(positions, names, len(titles) > 1), canvas)
    geometry = measure(positions, names, inner_size(axes[0]))
    for output, one in enumerate(axes):
        nodes = None if importance is None else importance[:, output]
        _draw_panel(one, geometry, nodes, edges[output], groups, scales)
    return style.drawn(axes)


def _legible_threshold(vivi: Vivi) -> float | None:
    """None if every edge can be drawn, or else a threshold just below the weakest that can."""
    pairs = np.tril(vivi.pair_strength(), -1)
    strengths = np.sort(pairs[pairs > 0])
    return None if len(strengths) <= _MOST_EDGES else float(np.nextafter(strengths[-_MOST_EDGES], 0))


def _passes(values: np.ndarray, threshold: float | None) -> np.ndarray:
    return abs(values) > 0 if threshold is None else values > threshold


def _graph(vivi: Vivi, threshold: float | None) -> nx.Graph:
    """The pairs drawn for any target. Weights are at most 1, so layouts do not depend on the units."""
    strength = vivi.pair_strength()
    is_drawn = _passes(vivi.by_target.values, threshold).any(axis=-1)
    largest = np.nanmax(abs(strength)) or 1
    graph = nx.Graph()
    graph.add_nodes_from(vivi.features)
    for row, column in np.argwhere(np.tril(is_drawn, -1)):
        weight = max(float(strength[row, column] / largest), 1e-9)
        graph.add_edge(vivi.features[row], vivi.features[column], weight=weight, distance=2 - weight)
    return graph


def _edges(vivi: Vivi, output: int, threshold: float | None) -> _Edges:
    values = vivi.by_target.values[..., output]
    # Held-out rows say more of a pair than our own sampling does.
    doubted = shared.uncertain_cells(vivi) if vivi.confirmed is None else ~vivi.confirmed
    uncertain = vivi.info.by_output(doubted)[..., output]
    ends = np.argwhere(np.tril(_passes(values, threshold), -1))
    ends = ends[np.argsort(values[tuple(ends.T)], kind="stable")]
    cells = tuple(ends.T)
    return _Edges(ends, values[cells], vivi.dependent[cells], uncertain[cells])


def _caption(vivi: Vivi, threshold: float | None, graph: nx.Graph, n_dropped: int) -> str:
    notes = [vivi.caption]
    if graph.number_of_edges() == 0 and len(graph) > 1:
        notes.append(f"No interaction is above {threshold or 0:.4g}.")
    elif threshold is not None:
        notes.append(f"Edges: interactions above {threshold:.4g}.")
    if n_dropped:
        notes.append(f"Unconnected features left out: {n_dropped:,}.")
    if n_unknown := np.isnan(vivi.pair_strength()).sum() // 2:
        notes.append(f"Pairs of unknown strength, not drawn: {n_unknown:,}.")
    if not np.allclose(vivi.values, vivi.values.swapaxes(0, 1), atol=0, equal_nan=True):
        notes.append("The matrix is asymmetric; edges show its lower triangle.")
    return captions.join(*notes)


def _cluster_looks(groups: NodeClusters) -> list[dict[str, Any]]:
    colours = group_colours(groups.of_node.max() + 1)
    return [{"facecolor": to_rgba(one, 0.13), "edgecolor": to_rgba(one, 0.7), "lw": 0.8} for one in colours]


def _legend(vivi: Vivi, edges: list[_Edges], groups: NodeClusters) -> list[LegendEntry]:
    legend: list[LegendEntry] = []
    if any(part.dependent.any() for part in edges):
        legend.append((Line2D([], [], color=style.caution(), ls=_DOTS, lw=1.4), shared.DEPENDENT_LABEL))
    if any(part.uncertain.any() for part in edges):
        label = shared.UNCERTAIN_LABEL if vivi.confirmed is None else f"not {shared.CONFIRMED_LABEL}"
        legend.append((Line2D([], [], color=style.muted(), ls=_DASHES, lw=1.4), label))
    if shared.has_importance(vivi) and np.isnan(vivi.importance).any():
        legend.append((Line2D([], [], color=style.UNKNOWN, ls="", marker="o"), shared.UNKNOWN_LABEL))
    named = zip(_cluster_looks(groups), text.shorten(groups.names), strict=False)
    return legend + [(Patch(**look), name) for look, name in named]


def _draw_panel(
    ax: Axes,
    geometry: NetworkGeometry,
    importance: np.ndarray | None,
    edges: _Edges,
    groups: NodeClusters,
    scales: ViviScales,
) -> None:
    points = geometry.layout.points
    shares = np.full(len(points), 0.15) if importance is None else scales.importance.share(importance)
    radii = geometry.radii(shares)
    for cluster, look in enumerate(_cluster_looks(groups)):
        for hull in hulls(geometry.centres, radii, groups.of_node == cluster, geometry.hull_pad):
            ax.add_patch(Polygon(geometry.to_data(hull), zorder=0, gid=f"cluster-{cluster}", **look))
    _draw_edges(ax, geometry, edges, scales.interaction)
    diameters = 2 * radii / geometry.panel[0]  # as shares of the panel, so that they shrink with it
    fills = style.paper() if importance is None else scales.importance.colours(importance)
    node: dict[str, Any] = {"fc": fills, "ec": style.muted(), "lw": 0.6, "zorder": 3, "gid": "nodes"}
    place: dict[str, Any] = {"units": "width", "offsets": points, "offset_transform": ax.transData}
    ax.add_collection(EllipseCollection(diameters, diameters, 0, **place, **node))
    _draw_labels(ax, geometry, radii + np.where(groups.of_node >= 0, geometry.hull_pad, 0), edges)
    low, high = geometry.to_data(np.array([(0, 0), geometry.panel]))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), box_aspect=geometry.panel[1] / geometry.panel[0])


def _draw_edges(ax: Axes, geometry: NetworkGeometry, edges: _Edges, scale: ColourScale) -> None:
    segments = geometry.layout.points[edges.ends]
    crowding = max(1, len(geometry.labels) / 25)
    widest = max(2.5, 0.5 * text.POINTS_PER_INCH * geometry.largest_radius / crowding)
    lines = LineCollection(
        list(segments),
        array=edges.values,
        cmap=scale.colormap,
        norm=scale.norm,
        linewidths=style.line_width(0.4) + widest * scale.share(edges.values),
        linestyles=[_DASHES if uncertain else "solid" for uncertain in edges.uncertain] or "solid",
        alpha=np.where(edges.uncertain, 0.4, 1.0) if edges.uncertain.any() else None,
        zorder=1,
        gid="edges",
    )
    ax.add_collection(lines)
    if edges.dependent.any():
        dots = {"colors": style.caution(), "linestyles": [_DOTS], "linewidths": 1.4}
        ax.add_collection(LineCollection(list(segments[edges.dependent]), zorder=2, gid="dependent", **dots))


def _draw_labels(ax: Axes, geometry: NetworkGeometry, reach: np.ndarray, edges: _Edges) -> None:
    strongest = geometry.centres[edges.ends[-_MOST_EDGES_AVOIDED:]]
    placement = geometry.place_labels(reach, np.linspace(strongest[:, 0], strongest[:, 1], 12).reshape(-1, 2))
    # Off the circle a label may have to lie on edges, and needs a backing to stay readable.
    backing = None if geometry.layout.is_circle else {"fc": (style.paper(), 0.8), "lw": 0, "pad": 0.5}
    centres = geometry.to_data(placement.centres)
    for label, centre, rotation in zip(geometry.labels, centres, placement.rotations, strict=True):
        look = {"fontsize": geometry.font_size, "rotation": rotation, "bbox": backing, "zorder": 4}
        text.draw_scaled(ax, centre, label, geometry.font_size, 1 / geometry.scale, **look)
    if placement.leaders:
        leaders = [geometry.to_data(leader) for leader in placement.leaders]
        ax.add_collection(
            LineCollection(leaders, colors=style.muted(), linewidths=0.5, zorder=2, gid="leaders")
        )
