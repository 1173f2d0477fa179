"""One tree, growing from left to right, so that long conditions have room along their branches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D

from interplay.errors import check_count
from interplay.plots.core import captions, style, text
from interplay.plots.core.canvas import Canvas, FigureSize
from interplay.plots.core.colours import ColourScale
from interplay.plots.core.feature_axis import Limits, span_of
from interplay.plots.core.figure_frame import FigureFrame, inner_size
from interplay.plots.core.marks import box_corners, draw_outlines
from interplay.plots.core.panels import open_blank
from interplay.results.tree import Tree

_MOST_ENDS = 64
_LONGEST_CONDITION = 150
# The tree is laid out in inches at this font size, and then scaled as a whole.
_SIZE = 8.0
_SMALLEST_PRINTED = 6.0
_LINE = 0.16
_PAD = 0.05
_STUB = 0.11
_CUT_MARK = 0.24
_SHORT_LINE = 1.15
_LONG_LINE = 2.1
_NARROW, _NARROW_LINE = 4.5, 0.75  # in a figure narrower than the first, no line is longer than the second
_LEAST_HEIGHT = 1.5
_DASHES = (0, (1, 1.2))


def plot_tree(
    tree: Tree,
    *,
    max_targets: int = 4,
    palette: style.Palette | None = None,
    limits: Limits | None = None,
    caption: bool = True,
    figsize: FigureSize | None = None,
    ax: Any = None,
) -> Axes:
    """Draw each node's value and share, and on each branch the condition that leads along it.

    The deepest levels are cut if there are over 64 ends, or if they are not legible in `ax` or at `figsize`.

    Parameters
    ----------
    max_targets : how many classes or outputs a node lists. If there are more, it lists its highest.
    palette : a colormap or its name, or colours from low to high.
    limits : (low, high) of the colour scale, either of which may be None.
    caption : whether to draw it.
    figsize : (width, height) in inches, or only a width.
    ax : an Axes.
    """
    check_count("max_targets", max_targets)
    canvas = Canvas(ax, figsize)
    room, smallest = (
        np.array([canvas.width or np.inf, canvas.height or np.inf]) - (0.1, 0.7),
        _SMALLEST_PRINTED,
    )
    if ax is not None:
        room, smallest = inner_size(style.given_axes(ax, 1)[0]), style.SMALLEST_SIZE
    values = tree.by_target.values
    listed = np.sort(np.argsort(-values, axis=1, kind="stable")[:, :max_targets], axis=1)
    values = np.take_along_axis(values, listed, axis=1)
    scale = _fit_scale(tree, palette, limits)
    conditions, entries = (
        _conditions(tree, is_narrow=(canvas.width or np.inf) < _NARROW),
        _entries(tree, listed, values),
    )

    deepest, n_targets = int(tree.depth.max()), len(tree.info.targets)
    for depth in range(deepest, -1, -1):
        if depth > 1 and _ends(tree, depth).sum() > _MOST_ENDS:
            continue
        layout = _TreeLayout.of(tree, depth, conditions, entries)
        if depth <= 1 or _SIZE * min(room / layout.size) >= smallest:
            break
    words = captions.join(
        "Each node gives its value, above its share of the tree's training weight.",
        f"It lists its {max_targets} highest of {n_targets} targets." if max_targets < n_targets else "",
        f"There is room for {depth} of {deepest} levels of splits." if depth < deepest else "",
    )
    mark = Line2D([], [], color=style.muted(), linestyle=_DASHES)
    legend = [(mark, "further splits, not drawn")] if len(layout.cut) else []
    size = layout.size * style.note_size() / _SIZE
    has_bar = ax is not None or size[0] + 0.9 * style.zoom() <= room[0]  # the nodes give their values anyway
    frame = FigureFrame([scale] if has_bar else [], legend, words if caption else "", hides_data=True)
    [panel] = open_blank([""], frame, size, canvas)
    panel.set(xlim=(0, layout.size[0]), ylim=(layout.size[1], 0))
    _draw_branches(panel, tree, layout)
    _draw_nodes(panel, tree, layout, entries, scale.colours(values))
    return panel


def _fit_scale(tree: Tree, palette: style.Palette | None, limits: Limits | None) -> ColourScale:
    usual: style.Palette = style.PREDICTION
    span = span_of(tree.values)
    if tree.measure.is_signed:  # a boosted tree pushes the score up or down
        reach = max(map(abs, span))
        span, usual = (-reach, reach), style.SIGNED
    elif tree.info.has_output_axis:  # most of the entries are near 0, and should recede
        usual = style.INTERACTION
    return ColourScale.fit(tree.values, tree.label, usual if palette is None else palette, limits, span=span)


def _conditions(tree: Tree, is_narrow: bool) -> list[str]:
    """The text on each branch. Names are shortened first, so that they cannot crowd out the rest."""
    names = sorted(set(filter(None, tree.feature)))
    short = dict(zip(names, text.shorten(map(tree.info.naming.name, names)), strict=True))
    conditions = [""]
    for parent, condition in zip(tree.parent[1:], tree.condition[1:], strict=True):
        name = tree.feature[parent]
        [line] = text.shorten([captions.renamed(condition, names, tree.info)], _LONGEST_CONDITION)
        conditions.append(text.wrap(line, _SIZE, _NARROW_LINE) if is_narrow else _wrapped(line, short[name]))
    return conditions


def _wrapped(condition: str, name: str) -> str:
    """One short line; else the name above what is said of it; else a paragraph."""
    if text.width(condition, _SIZE) <= _SHORT_LINE:
        return condition
    rest = condition.removeprefix(f"{name} ")
    if rest != condition and text.width(rest, _SIZE) <= _LONG_LINE:
        return f"{name}\n{rest}"
    return text.wrap(condition, _SIZE, _LONG_LINE)


def _entries(tree: Tree, listed: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(nodes, listed targets) texts."""
    numbers = text.value_texts(values)
    if not tree.info.has_output_axis:
        return numbers
    return np.array([f"{name}: " for name in text.shorten(tree.info.targets, 16)], object)[listed] + numbers


def _ends(tree: Tree, depth: int) -> np.ndarray:
    """Which nodes are drawn without children, when the tree is drawn to this depth."""
    has_children = np.isin(np.arange(len(tree.parent)), tree.parent)
    return (tree.depth == depth) | ((tree.depth < depth) & ~has_children)


@dataclass(frozen=True)
class _TreeLayout:
    """Where the nodes go, in inches from the top left: `x` is a box's left edge and `y` its middle."""

    nodes: np.ndarray
    cut: np.ndarray
    conditions: list[str]
    x: np.ndarray
    y: np.ndarray
    box: tuple[float, float]
    size: np.ndarray

    @classmethod
    def of(cls, tree: Tree, depth: int, conditions: list[str], entries: np.ndarray) -> "_TreeLayout":
        nodes, is_end = np.flatnonzero(tree.depth <= depth), _ends(tree, depth)
        cut = np.flatnonzero(is_end & np.array([bool(name) for name in tree.feature]))
        widest = max(text.width(entry, _SIZE) for entry in [*entries[nodes].flat, "<0.1%"])
        box = (widest + 2 * _PAD, _LINE * (entries.shape[1] + 1))
        steps = np.zeros(depth + 1)
        for node in nodes[1:]:
            step = box[0] + 3 * _STUB + text.width(conditions[node], _SIZE)
            steps[tree.depth[node]] = max(steps[tree.depth[node]], step)
        x = _PAD + np.cumsum(steps)[tree.depth.clip(max=depth)]

        # Each node has a band of its own, which holds its condition and the bands of its children.
        own = np.array([max(box[1], text.height(words, _SIZE)) + 1.5 * _PAD for words in conditions])
        below, tops, y = np.zeros((3, len(own)))
        for node in nodes[:0:-1]:
            below[tree.parent[node]] += max(own[node], below[node])
        bands = np.maximum(own, below)
        bands[0] = max(bands[0], _LEAST_HEIGHT)
        free = (bands - below) / 2
        for node in nodes[1:]:
            parent = tree.parent[node]
            tops[node] = tops[parent] + free[parent]
            free[parent] += bands[node]
        for node in nodes[::-1]:
            middle = tops[node] + bands[node] / 2 if is_end[node] else y[tree.parent == node].mean()
            y[node] = np.clip(middle, tops[node] + own[node] / 2, tops[node] + bands[node] - own[node] / 2)
        width = x[nodes].max() + box[0] + (_CUT_MARK if len(cut) else _PAD)
        return cls(nodes, cut, conditions, x, y, box, np.array([width, bands[0]]))


def _draw_branches(ax: Axes, tree: Tree, layout: _TreeLayout) -> None:
    x, y, width = layout.x, layout.y, layout.box[0]
    branches = []
    for node in layout.nodes[1:]:
        parent, words = tree.parent[node], layout.conditions[node]
        start = x[parent] + width
        fork = start + _STUB
        branches.append([(start, y[parent]), (fork, y[parent]), (fork, y[node]), (x[node], y[node])])
        backing = {"facecolor": style.paper(), "linewidth": 0, "pad": 1}
        text.draw_scaled(ax, ((fork + x[node]) / 2, y[node]), words, _SIZE, bbox=backing, gid="condition")
    ax.add_collection(
        LineCollection(branches, colors=style.grey(), linewidths=style.line_width(0.7), gid="branches")
    )
    stubs = [[(x[node] + width, y[node]), (x[node] + width + _CUT_MARK, y[node])] for node in layout.cut]
    ax.add_collection(LineCollection(stubs, colors=style.muted(), linestyles=[_DASHES], gid="cut"))


def _draw_nodes(ax: Axes, tree: Tree, layout: _TreeLayout, entries: np.ndarray, colours: np.ndarray) -> None:
    (width, height), cells, frames = layout.box, [], []
    for node in layout.nodes:
        left, top = layout.x[node], layout.y[node] - height / 2
        frames.append(box_corners((left, left + width), (top, top + height)))
        edges = top + _LINE * np.arange(entries.shape[1] + 1)
        cells += [box_corners((left, left + width), (edge, edge + _LINE)) for edge in edges[:-1]]
        x, heights, share = left + width / 2, edges + _LINE / 2, _percent(tree.share[node])
        for y, entry, colour in zip(heights[:-1], entries[node], colours[node], strict=True):
            text.draw_scaled(ax, (x, y), entry, _SIZE, **text.on_fill(colour))
        text.draw_scaled(ax, (x, heights[-1]), share, _SIZE, color=style.muted(), gid="share")
    ax.add_collection(PolyCollection(cells, facecolors=colours[layout.nodes].reshape(-1, 4), gid="nodes"))
    draw_outlines(ax, frames, "frames", 0.5, edgecolor=style.grey())


def _percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"
