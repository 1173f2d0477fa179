"""What the `color` and `by` options of influence plots mean."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba

from interplay.data.axis import Observed, as_text
from interplay.data.backends.numpy_table import NumpyColumn
from interplay.data.intake import as_column
from interplay.data.segments import Segments, segment_column
from interplay.errors import unknown
from interplay.plots import style, text
from interplay.plots.colouring import as_dots, check_column_name, colour_by_column, group_colours, group_keys
from interplay.plots.influence_content import Cloud
from interplay.plots.shapley_parts import row_weights
from interplay.plots.sheet import Key
from interplay.results.shapley import Shapley

_LONGEST_OWN_KEY = 13


@dataclass(frozen=True)
class Grouping:
    """Colour goes to the models, else to a named column, else to the segments, else to a partner.

    Segments that do not get it become facets.
    """

    results: Mapping[str, Shapley]
    segments: Segments
    color: str | None
    colours_segments: bool

    @classmethod
    def of(
        cls, results: Mapping[str, Shapley], color: str | None, by: Any, by_bins: int | None
    ) -> "Grouping":
        first = next(iter(results.values()))
        data = {
            name: column for result in reversed([*results.values()]) for name, column in result.data.items()
        }
        check_column_name(color)
        is_column = color in data
        if not is_column and color not in ("auto", None):
            raise unknown("color", color, "a column, 'auto' or None", data)
        if len(results) > 1 and color not in ("auto", None):
            raise ValueError("Colour shows the model here. Use by=, or draw one model's result with color=.")
        segments = _segments(by, by_bins, data, row_weights(first))
        is_taken = len(results) > 1 or is_column
        color = None if len(results) > 1 or (segments.labels and not is_column) else color
        return cls(results, segments, color, bool(segments.labels) and not is_taken)

    def facets(self) -> list[tuple[str, np.ndarray]]:
        """The title and the rows of each."""
        of_row = self.segments.of_row
        if self.colours_segments or not self.segments.labels:
            return [("", np.arange(len(of_row)))]
        return [(label, np.flatnonzero(of_row == k)) for k, (_, label) in enumerate(self._segment_keys())]

    def keys(self) -> list[Key]:
        if len(self.results) > 1:
            return group_keys("", list(self.results), group_colours(len(self.results)))
        return self._segment_keys() if self.colours_segments else []

    def colour_column(self, feature: str) -> Observed | None:
        first = next(iter(self.results.values()))
        if self.color in first.data:
            return first.data[str(self.color)]
        partner = first.partner(feature) if self.color else None
        return None if partner is None else first.observed(partner)

    def clouds(self, feature: str, target: int, rows: np.ndarray, colours: np.ndarray | None) -> list[Cloud]:
        """`colours` are those of all the rows, if a column gives them."""
        parts = [(result, rows) for result in self.results.values()]
        if self.colours_segments:
            places = range(len(self.segments.labels))
            parts = [(parts[0][0], np.flatnonzero(self.segments.of_row == place)) for place in places]
        clouds = []
        for slot, ((result, own), colour) in enumerate(zip(parts, group_colours(len(parts)), strict=True)):
            if feature in result.features:
                index = (own, result.place(feature), target)
                values, errors = (result.info.by_output(a)[index] for a in (result.values, result.std_error))
                dots = np.broadcast_to(to_rgba(colour), (len(own), 4)) if colours is None else colours[own]
                clouds.append(
                    Cloud(own, values, errors, dots, colour if len(parts) > 1 else None, slot, len(parts))
                )
        return clouds

    def _segment_keys(self) -> list[Key]:
        return group_keys(self.segments.name, self.segments.labels, group_colours(len(self.segments.labels)))


def own_legend(column: Observed, palette: style.Palette) -> tuple[np.ndarray, dict[str, Any]]:
    """The rows' colours, and the fields of a `Panel` that explain them above it."""
    colouring = colour_by_column(replace(column, name=""), palette, most_levels=5)
    return colouring.colours, {
        "keys": as_dots(colouring.keys, _LONGEST_OWN_KEY),
        "scale": next(iter(colouring.scales), None),
        "heading": f"colour: {text.shorten([column.name])[0]}",
    }


def _segments(by: Any, n_bins: int | None, data: Mapping[str, Observed], weights: np.ndarray) -> Segments:
    if by is None:
        return Segments("", (), np.zeros(len(weights), np.intp))
    if np.ndim(by) > 0:
        if len(by) != len(weights):
            raise ValueError(
                f"by has {len(by):,} labels but {len(weights):,} rows were explained. "
                "Give one for each: result.rows holds their positions."
            )
        return segment_column(as_column(by, "by", len(weights)), weights, n_bins)
    if str(by) not in data:
        raise unknown("by", by, "a column", data)
    column = data[str(by)]
    values = column.positions
    if column.kind == "datetime":
        values = np.where(column.missing, np.array("NaT", column.values.dtype), column.values)
    found = segment_column(NumpyColumn(column.name, values, column.has_levels), weights, n_bins)
    # Levels went in as their numbers, to keep their order.
    names = as_text(column.levels)
    labels = (
        label if isinstance(label, str) else names[int(label)] if names else as_text(np.array([label]))[0]
        for label in found.labels
    )
    return replace(found, labels=tuple(labels))
