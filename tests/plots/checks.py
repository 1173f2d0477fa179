"""Checks that any figure should pass."""

from itertools import combinations
from unittest.mock import patch

import numpy as np
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

_TOLERANCE = 0.5  # pixels


def drawn_texts(figure):
    """Draw the figure, and return the texts that really appear: no hidden ticks, no hidden axes."""
    seen, draw = {}, Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            seen[text] = None
        draw(text, renderer)

    with patch.object(Text, "draw", record):
        figure.draw_without_rendering()
    return list(seen)


def _outline(text):
    """The rectangle round a text, turned with it."""
    centre, angle = Text.get_window_extent(text).get_points().mean(axis=0), text.get_rotation()
    text.set_rotation(0)
    half = Text.get_window_extent(text).size / 2 - _TOLERANCE
    text.set_rotation(angle)
    corners = half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    return Path(Affine2D().rotate_deg(angle).translate(*centre).transform(corners))


def assert_legible(figure):
    """No visible text overlaps another or leaves the figure. Takes a Figure or one of its Axes."""
    figure = figure.figure
    texts = [(text.get_text(), _outline(text)) for text in drawn_texts(figure)]
    assert texts, "the figure has no text"
    for words, outline in texts:
        assert all(figure.bbox.contains(*corner) for corner in outline.vertices), f"{words!r} is clipped"
    boxes = {
        outline: Bbox([outline.vertices.min(axis=0), outline.vertices.max(axis=0)]) for _, outline in texts
    }
    for (words, outline), (other_words, other) in combinations(texts, 2):
        # Alone, intersects_path can take rectangles far apart for touching if their edges lie on one line.
        is_near = boxes[outline].overlaps(boxes[other])
        assert not (is_near and outline.intersects_path(other)), f"{words!r} overlaps {other_words!r}"
