"""A matplotlib figure as SVG that can share a page with others."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count

import matplotlib as mpl
import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from interplay.plots.core import style

_RASTER_DPI = 144
_FONT_SIZE, _SMALLEST_SIZE = 9, 6.5  # points
_MOST_VECTOR_MARKS = 60
# Each of these starts within a tag. The user's text cannot, because matplotlib escapes "<".
_UNUSED_IDS = re.compile(r'(<(?:g|image)\b[^>]*?) id="[^"]*"')
_PATH = re.compile(r'(?<=<path d=")[^"]*')
_GLOBAL_STYLE = re.compile(r"<style.*?</style>", re.DOTALL)
_SPARE_DIGITS = re.compile(r"(?<=\.\d\d)\d+|\n")
_SIZE = re.compile(r'(<text\b[^>]*?font(?:-size)?:[^;">]*?)([\d.]+)px')
_INDENT = re.compile(r">\s*\n\s*<")
_figure_numbers: ContextVar[Iterator[int]] = ContextVar("figure_numbers")


@contextmanager
def drawing() -> Iterator[None]:
    """Draw one page's figures, in the same look whatever the user's settings, with text left as text."""
    _figure_numbers.set(count())
    with (
        mpl.style.context(["default", {"svg.fonttype": "none", "font.size": _FONT_SIZE}]),
        style.detached(),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the browser has fonts of its own
        yield


def contents(figure: Figure) -> tuple[Markup, float]:
    """What goes inside an <svg> whose units are points, and its smallest type. Ids are unique within a `drawing`."""
    for layer in (layer for ax in figure.axes for layer in ax.collections):
        if layer.get_gid() in ("tiles", "points"):
            n_marks = max(np.asarray(layer.get_array()).size, len(np.asarray(layer.get_offsets())))
            layer.set_rasterized(n_marks > _MOST_VECTOR_MARKS)
    figure.set_dpi(_RASTER_DPI)
    buffer = io.StringIO()
    with mpl.rc_context({"svg.hashsalt": f"figure {next(_figure_numbers.get())}"}):
        FigureCanvasSVG(figure).print_svg(
            buffer, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    whole = buffer.getvalue()
    inner = whole[whole.index(">", whole.index("<svg")) + 1 : whole.rindex("</svg>")]
    inner = inner.replace('<g id="tiles"', '<g class="tiles"')
    inner = _UNUSED_IDS.sub(r"\1", _GLOBAL_STYLE.sub("", inner, count=1))
    inner = _SIZE.sub(lambda size: f"{size[1]}{max(float(size[2]), _SMALLEST_SIZE):g}px", inner)
    smallest = min((float(size) for _, size in _SIZE.findall(inner)), default=_FONT_SIZE)
    return Markup(_INDENT.sub("><", _PATH.sub(lambda path: _SPARE_DIGITS.sub("", path[0]), inner))), smallest
