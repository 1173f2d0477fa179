"""What surrounds the panels: colour bars to their right, and a legend and a caption below."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation

from interplay.plots.core import style, text
from interplay.plots.core.colours import ColourScale, LegendEntry

_PAD = 0.06  # inches
_ONE_COLUMN, _TWO_COLUMNS = 3.3, 6.7  # a journal's, to which a figure may be resized


@dataclass(frozen=True)
class FigureFrame:
    """The colour bars, legend and caption that all the panels of a plot share."""

    scales: Sequence[ColourScale] = ()
    legend: Sequence[LegendEntry] = ()
    caption: str = ""
    hides_data: bool = False  # a legend inside a panel would

    def draw_bars(self, axes: Sequence[Axes]) -> None:
        """Draw the colour bars in room taken from the panels."""
        if len(self.scales) == 1:
            shrink = min(1, 3 / style.figure_of(axes[0]).get_figheight())
            self.scales[0].draw_bar(axes[0].figure, ax=axes, aspect=25, pad=0.02, shrink=shrink)
        else:
            draw_bars_beside(_top_right(axes), self.scales)

    def draw_on_figure(self, axes: Sequence[Axes], grows: bool) -> None:
        """Surround the panels of a new figure, which `grows` by the height of the legend and the caption."""
        figure, layout = style.figure_of(axes[0]), _FooterLayout()
        figure.set_layout_engine(layout)
        self.draw_bars(axes)
        if self.caption:
            look = text.literal(self.caption) | _caption_look()
            layout.caption = figure.text(_PAD, _PAD, self.caption, transform=figure.dpi_scale_trans, **look)
            text.keep_within(layout.caption, figure.bbox, margin=2 * _PAD)
        if self.legend:
            owner = axes[0] if len(axes) == 1 else figure
            width = min(figure.get_figwidth(), _ONE_COLUMN if len(axes) == 1 else _TWO_COLUMNS)
            place = {"bbox_to_anchor": layout.anchor, "bbox_transform": figure.dpi_scale_trans}
            layout.legend = draw_legend(owner, self.legend, width, loc="lower left", **place)
            for label in layout.legend.get_texts():
                text.keep_within(label, figure.bbox, margin=0.6)
        if grows:
            figure.set_figheight(figure.get_figheight() + layout.place_footer(figure.dpi))

    def draw_on_axes(self, axes: Sequence[Axes]) -> None:
        """Surround the user's Axes, without taking any of their room."""
        draw_bars_beside(_top_right(axes), self.scales)
        ax = min(axes, key=lambda one: (round(one.bbox.y0), one.bbox.x0))
        width = inner_size(ax)[0] if self.legend or self.caption else 0
        labels = ax.xaxis.get_tightbbox() or ax.bbox
        depth = max(ax.bbox.y0 - labels.y0, 0) / ax.figure.dpi + _PAD
        beneath = ax.transAxes + ScaledTranslation(0, -depth, ax.figure.dpi_scale_trans)
        above_caption: Any = beneath
        if self.legend and (self.hides_data or ax.get_legend()):
            if own := ax.get_legend():
                ax.add_artist(own).set_clip_on(False)
            place = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": beneath}
            above_caption = draw_legend(ax, self.legend, width, **place)
            for label in above_caption.get_texts():
                text.keep_within(label, ax.bbox, margin=0.5)
        elif self.legend:
            draw_legend(ax, self.legend, loc="best", frameon=None, borderpad=None, borderaxespad=None)
        if self.caption:
            look = text.literal(self.caption) | _caption_look()
            look.update(va="top", annotation_clip=False)
            caption = ax.annotate(self.caption, (0, 0), (0, -3), above_caption, "offset points", **look)
            text.keep_within(caption, ax.bbox)
            inner_size(ax)  # its lines depend on the layout, so that needs another turn


class _FooterLayout(ConstrainedLayoutEngine):
    """Constrained layout above a legend and a caption. By itself it makes room for only one of the two."""

    def __init__(self) -> None:
        super().__init__(hspace=0, wspace=0)
        self.caption: Text | None = None
        self.legend: Legend | None = None
        self.anchor = Bbox.unit()  # of the legend, in inches

    def place_footer(self, dpi: float) -> float:
        """Put the legend on top of the caption, and return the inches that both take."""
        caption, legend = (
            part.get_window_extent().height / dpi + _PAD if part and part.figure and part.get_visible() else 0
            for part in (self.caption, self.legend)
        )
        self.anchor.set_points(np.full((2, 2), (_PAD, _PAD + caption)))
        return caption + legend

    def execute(self, fig: Any) -> None:
        share = self.place_footer(fig.dpi) / fig.get_figheight()
        self.set(rect=(0, share, 1, 1 - share))
        if self.legend:
            self.legend.set_in_layout(False)  # only for now, as a tight bounding box must hold it
        super().execute(fig)
        if any(map(_is_crowded, fig.axes)):  # its labels change with its size, so it takes longer to settle
            super().execute(fig)
        if self.legend:
            self.legend.set_in_layout(True)


def _is_crowded(ax: Axes) -> bool:
    """Whether a panel's labels are turned or wrapped."""
    names = [
        text.width(label.get_text(), float(label.get_fontsize()))
        for label in (ax.xaxis.label, ax.yaxis.label)
    ]
    is_wrapped = (np.multiply(names, ax.figure.dpi) > ax.bbox.size).any()
    return bool(is_wrapped or any(label.get_rotation() for label in ax.get_xticklabels()))


def _caption_look() -> dict[str, Any]:
    return {"fontsize": style.note_size(), "color": style.muted(), "va": "bottom", "gid": "caption"}


def _top_right(axes: Sequence[Axes]) -> Axes:
    return max(axes, key=lambda one: (round(one.bbox.x1), one.bbox.y1))


def draw_bars_beside(ax: Axes, scales: Sequence[ColourScale], bottom: float = 0.0) -> None:
    """Stack colour bars to the right of a panel, down to `bottom`, a share of its height."""
    for place, scale in enumerate(scales, 1):
        step = (1.1 - bottom) / len(scales)
        bar = ax.inset_axes((1.04, 1.1 - place * step, 0.04, step - 0.1), label="<colorbar>")
        scale.draw_bar(ax.figure, cax=bar)


def draw_legend(owner: Any, legend: Sequence[LegendEntry], width: float = 0.0, **options: Any) -> Legend:
    """The legend of an Axes or a Figure, in as many columns as fit in `width` inches."""
    handles, labels = zip(*legend, strict=True)
    size = style.note_size("legend.fontsize")
    column = max(text.width(label, size) for label in labels) + 3.8 * size / text.POINTS_PER_INCH
    look = {"frameon": False, "borderpad": 0, "borderaxespad": 0, "columnspacing": 1.2, "handletextpad": 0.5}
    look |= {"ncols": max(int(width // column), 1), "fontsize": size, "title_fontsize": size}
    artist = owner.legend(handles, [" "] * len(labels), alignment="left", **look | options)
    for entry, label in zip(artist.get_texts(), labels, strict=True):
        entry.set(text=label, **text.literal(label))
    artist.get_title().set(**text.literal(artist.get_title().get_text()))
    return artist


def inner_size(ax: Axes) -> np.ndarray:
    """The width and height of a panel in inches, once its figure is laid out."""
    figure = style.figure_of(ax)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    return np.divide(ax.bbox.size, figure.dpi)
