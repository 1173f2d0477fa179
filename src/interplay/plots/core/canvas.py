"""Where a plot goes: on the user's Axes, or on a new figure that saves and shows itself well."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot as plt
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from interplay.errors import check_count
from interplay.plots.core import style

FigureSize = float | tuple[float, float]


@dataclass(frozen=True)
class Canvas:
    """The options `ax`, `figsize` and `columns`."""

    ax: Any = None
    figsize: Any = None
    columns: int | None = None

    def __post_init__(self) -> None:
        if self.ax is not None and (self.figsize is not None or self.columns is not None):
            raise ValueError("figsize and columns are for a new figure. Leave them out, or leave out ax.")
        if self.columns is not None:
            check_count("columns", self.columns)
        sides = np.ravel(np.array(self.figsize, object))
        is_size = len(sides) in (1, 2) and all(
            isinstance(side, Real) and 0 < float(side) < np.inf for side in sides
        )
        if self.figsize is not None and not is_size:
            raise ValueError(f"figsize must be a width or (width, height), in inches, not {self.figsize!r}.")

    @property
    def width(self) -> float | None:
        return None if self.figsize is None else float(np.ravel(self.figsize)[0])

    @property
    def height(self) -> float | None:
        return float(np.ravel(self.figsize)[1]) if np.size(self.figsize) == 2 else None

    def n_columns(self, usual: int, narrowest: float) -> int:
        """The user's columns, or else the `usual`, or fewer if each would get under `narrowest` inches."""
        return self.columns or (
            usual if self.width is None else int(np.clip(self.width // narrowest, 1, usual))
        )


class PrintableFigure(Figure):
    """A figure whose PDF and SVG files keep text as text, where `rcParams` are still at their defaults."""

    def savefig(self, fname: Any, **options: Any) -> None:
        wanted: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42, "ps.fonttype": 42}
        if isinstance(fname, PdfPages):  # it embeds its fonts later, under the settings of that moment
            wanted = {}
        unset = {key: value for key, value in wanted.items() if mpl.rcParams[key] == mpl.rcParamsDefault[key]}
        with mpl.rc_context(unset):
            super().savefig(fname, **options)


def new_figure(width: float, height: float) -> Figure:
    if style.is_detached():
        return PrintableFigure(figsize=(width, height))
    return plt.figure(figsize=(width, height), FigureClass=PrintableFigure)


def show_once(figure: Any) -> None:
    """Keep a notebook that shows the figure as a cell's value from showing it again when the cell ends."""
    figure._repr_mimebundle_ = partial(_close_if_inline, figure)


def _close_if_inline(figure: Figure, **_: Any) -> None:
    if "inline" in mpl.get_backend():
        plt.close(figure)
