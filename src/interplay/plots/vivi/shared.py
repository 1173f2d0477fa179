"""What the heatmap and the network share: the features shown, the two scales, the titles and the notes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from interplay.errors import check_count
from interplay.plots.core import captions, style
from interplay.plots.core.canvas import Canvas
from interplay.plots.core.colours import ColourScale
from interplay.plots.core.feature_axis import Limits
from interplay.plots.core.figure_frame import inner_size
from interplay.results.info import Info
from interplay.results.vivi import STRONG_ASSOCIATION, Vivi

DEPENDENT_LABEL = f"dependent features (association ≥ {STRONG_ASSOCIATION}): H may be inflated"
CONFIRMED_LABEL = "confirmed on held-out rows"
UNCERTAIN_LABEL = "not told apart from 0"
UNKNOWN_LABEL = "unknown"

_MOST_FEATURES = 100
_MOST_FEATURES_IN_FACETS = 40
_FEATURES_PER_INCH = 9


class ViviScales(NamedTuple):
    importance: ColourScale
    interaction: ColourScale

    def in_use(self, vivi: Vivi) -> list[ColourScale]:
        """The scales that have something to explain."""
        is_used = (has_importance(vivi), len(vivi.features) > 1)
        return [scale for scale, used in zip(self, is_used, strict=True) if used]


def fit_scales(
    vivi: Vivi,
    interactions: np.ndarray,
    palettes: tuple[style.Palette, style.Palette],
    limits: tuple[Limits | None, Limits | None],
) -> ViviScales:
    """One pair of scales for all targets. `palettes` and `limits` are for importance, then interaction."""
    return ViviScales(
        ColourScale.fit(vivi.importance, vivi.importance_label, palettes[0], limits[0], "importance"),
        ColourScale.fit(interactions, vivi.interaction_label, palettes[1], limits[1], "interaction"),
    )


def has_importance(vivi: Vivi) -> bool:
    return not np.isnan(vivi.importance).all()


def uncertain_cells(vivi: Vivi) -> np.ndarray:
    return np.zeros(vivi.values.shape, bool) if vivi.uncertain is None else vivi.uncertain


def legible_part(vivi: Vivi, max_features: int | None, canvas: Canvas) -> Vivi:
    """The matrix cut to the features that can be labelled, saying so in its caption."""
    if max_features is not None:
        count = check_count("max_features", max_features)
    elif canvas.ax is not None:
        inches = inner_size(style.given_axes(canvas.ax, len(vivi.info.targets))[0]).min()
        count = max(5, int((inches - 1) * _FEATURES_PER_INCH))
    else:
        count = _MOST_FEATURES_IN_FACETS if vivi.info.has_output_axis else _MOST_FEATURES
        if canvas.width:  # about half of it goes to names and colour bars
            n_columns = canvas.n_columns(min(len(vivi.info.targets), 3), 3 * style.zoom())
            inches = min(canvas.width / n_columns, canvas.height or np.inf) / 2
            count = int(np.clip(inches * _FEATURES_PER_INCH, 5, count))
    if len(vivi.features) <= count:
        return vivi
    note = f"Showing the {count:,} strongest of {len(vivi.features):,} features."
    return replace(vivi.top(count), caption=captions.join(vivi.caption, note))


def titles(info: Info, title: str | None) -> list[str]:
    """A title for each panel: what it explains, unless that is an unnamed prediction."""
    if not info.has_output_axis:
        return [title if title is not None else info.labels[0] if info.is_named else ""]
    labels = info.labels if len(info.labels) == len(info.targets) else map(str, info.targets)
    return [f"{title}: {label}" if title else label for label in labels]
