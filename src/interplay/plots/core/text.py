"""Drawing, measuring and shortening the user's text."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from interplay.plots.core import style

POINTS_PER_INCH = 72
LONGEST_NAME = 28
# Hinting makes small text on a screen a little wider than its outline.
_HINTING_ALLOWANCE = 1.07


def literal(text: str, size: float = style.LABEL_SIZE, color: Any = style.INK) -> dict[str, Any]:
    """Keywords for a matplotlib text that show `text` as typed, in fonts that have its letters."""
    return {
        "parse_math": False,
        "usetex": False,
        "fontfamily": _families(text),
        "fontsize": size,
        "color": color,
    }


def draw(ax: Axes, x: float, y: float, text: str, size: float, color: Any = style.INK, **look: Any) -> None:
    """Write `text` as typed, centred on a point unless `look` aligns it otherwise."""
    ax.text(x, y, text, **{"ha": "center", "va": "center", **look}, **literal(text, size, color))


def draw_on_fill(ax: Axes, x: float, y: float, text: str, size: float, fill: Any) -> None:
    """Write a value in the middle of a coloured cell, in the ink that reads best on it."""
    is_light = np.dot(fill[:3], (0.299, 0.587, 0.114)) > 0.55
    draw(ax, x, y, text, size, style.INK if is_light else style.PAPER, va="center_baseline", gid="value")


def _families(text: str) -> list[str]:
    families = list(mpl.rcParams["font.family"])
    if text.isascii():
        return families
    main = font_manager.findfont(FontProperties())
    lacking = sorted(letter for letter in set(text) if letter.isprintable() and not _has(main, letter))
    return list(dict.fromkeys([*families, *filter(None, map(_family_with, lacking))]))


def _has(font_path: str, letter: str) -> bool:
    try:
        return font_manager.get_font(font_path).get_char_index(ord(letter)) != 0
    except (OSError, RuntimeError):  # matplotlib's font list may outlive the files
        return False


@lru_cache(maxsize=4096)
def _family_with(letter: str) -> str | None:
    # "Last Resort" claims every letter, and draws a box for each.
    fonts = (font for font in font_manager.fontManager.ttflist if not font.name.startswith("Last Resort"))
    return next((font.name for font in fonts if _has(font.fname, letter)), None)


def width(text: str, size: float) -> float:
    """The width of the widest line, in inches."""
    families = tuple(_families(text))
    return size * max(_width_per_point(line, families) for line in text.split("\n"))


@lru_cache(maxsize=4096)
def _width_per_point(line: str, families: tuple[str, ...]) -> float:
    font = FontProperties(family=list(families), size=POINTS_PER_INCH)
    points, _, _ = text_to_path.get_text_width_height_descent(line or " ", font, ismath=False)
    return _HINTING_ALLOWANCE * points / POINTS_PER_INCH**2


def line_height(size: float) -> float:
    """The height of one line, in inches."""
    return 1.3 * size / POINTS_PER_INCH


def height(text: str, size: float) -> float:
    """The height of all the lines, in inches."""
    return len(text.splitlines()) * line_height(size)


def wrap(text: str, size: float, inches: float) -> str:
    """Break lines between words so that they fit a width. A word too long for it loses its middle."""
    if width(text, size) <= inches:
        return text
    if ". " not in text and width(at_colon := text.replace(": ", ":\n", 1), size) <= inches:
        return at_colon
    lines: list[str] = []
    for word in text.split():
        if lines and width(f"{lines[-1]} {word}", size) <= inches:
            lines[-1] += f" {word}"
        else:
            lines.append(_elided(word, max(3, int(len(word) * inches / width(word, size)))))
    return "\n".join(lines)


def shorten(names: Iterable[Any], longest: int = LONGEST_NAME) -> list[str]:
    """One-line labels of about `longest` characters at most, all different."""
    lines = [" ".join(str(name).split()) for name in names]
    labels = [_elided(line, longest) for line in lines]
    for label in [label for label, times in Counter(labels).items() if times > 1]:
        alike = [place for place, other in enumerate(labels) if other == label]
        columns = zip_longest(*(lines[place] for place in alike))
        shared = next((at for at, letters in enumerate(columns) if len(set(letters)) > 1), 0)
        for place in alike:
            labels[place] = _around(lines[place], shared, longest)
    # Names that differ only in spacing, or in several distant places, get their position.
    times = Counter(labels)
    return [label if times[label] == 1 else f"{label} #{place + 1}" for place, label in enumerate(labels)]


def _elided(line: str, longest: int) -> str:
    if len(line) <= longest:
        return line
    tail = (longest - 1) // 2
    return f"{line[: longest - 1 - tail]}…{line[len(line) - tail :]}"


def _around(line: str, position: int, longest: int) -> str:
    """The start of the line, and the stretch at `position`, where it departs from its lookalikes."""
    if len(line) <= longest:
        return line
    if position < longest - 4:
        return f"{line[: longest - 1]}…"
    head = longest // 3
    room = longest - head - 2
    start = max(head, position - room // 3)
    return f"{line[:head]}…{line[start : start + room]}{'…' if start + room < len(line) else ''}"


def value_texts(values: np.ndarray) -> np.ndarray:
    """Numbers to print on tiles, with the decimals that give their range at least two digits."""
    largest = float(np.abs(values).max())
    spread = float(np.ptp(values))
    spread = spread if spread > 1e-9 * largest else largest or 1.0
    decimals = max(0, 1 - int(np.floor(np.log10(spread / 2))))
    form = f"z,.{decimals}f" if decimals <= 6 and largest < 1e9 else ".4g"
    texts = [format(value, form).replace("-", "\N{MINUS SIGN}") for value in values.flat]
    return np.array(texts, object).reshape(values.shape)
