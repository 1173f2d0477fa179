"""Drawing, measuring and shortening the user's text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox, BboxBase

from interplay.plots.core import style

POINTS_PER_INCH = 72
LONGEST_NAME = 28
# Hinting makes small text on a screen a little wider than its outline.
_HINTING_ALLOWANCE = 1.07


def literal(text: str) -> dict[str, Any]:
    """Keywords for a matplotlib text that show `text` as typed, in fonts that have its letters."""
    return {"parse_math": False, "usetex": False, "fontfamily": _families(text)}


def keep_within(label: Text, box: BboxBase, margin: float = 0.0) -> None:
    """Wrap a text, whenever it is drawn, to the length of a box less `margin` inches."""
    # Matplotlib's own wrapping knows only the figure's edges, and has no public way to change that.
    label._get_wrapped_text = _Wrapping(label, box, margin, bool(label.get_rotation()))  # type: ignore[attr-defined]


@dataclass
class _Wrapping:
    label: Text
    box: BboxBase
    margin: float
    is_upright: bool
    inches: float = np.inf

    def __call__(self) -> str:
        words, size = self.label.get_text(), float(self.label.get_fontsize())
        if self.label.get_parse_math() and "$" in words:
            return words
        room = (self.box.height if self.is_upright else self.box.width) / self.label.figure.dpi - self.margin
        if not self.inches <= room < 1.05 * self.inches:  # or a line could come and go with each layout
            self.inches = max(0.98 * room, size / 14)
        return "\n".join(wrap(line, size, self.inches) for line in words.split("\n"))


class FittedText(Text):
    """Text in the middle of a box in data units. It shrinks to fit, then says less, and at last is left out.

    `choices` are its wordings, fullest first. Texts with one `widest` and equal boxes get one size.
    """

    def __init__(
        self, ax: Axes, centre: Any, box: Any, choices: Sequence[str], widest: str = "", **look: Any
    ) -> None:
        self.smallest = look.pop("smallest", style.SMALLEST_SIZE)
        usual: dict[str, Any] = {
            "ha": "center",
            "va": "center",
            "fontsize": style.note_size(),
            "in_layout": False,
        }
        super().__init__(centre[0], centre[1], choices[0], **usual | literal(choices[0]) | look)
        self.box = box if isinstance(box, Bbox) else Bbox(np.add(centre, np.outer([-0.5, 0.5], box)))
        self.choices, self.widest, self.largest = choices, widest, float(self.get_fontsize())
        ax.add_artist(self).set_clip_on(False)

    def draw(self, renderer: Any) -> None:
        room = np.abs(self.box.transformed(self.get_transform()).size) / self.figure.dpi
        for words in self.choices:
            size = min(self.largest, *room / (width(self.widest or words, 1), height(words or " ", 1)))
            if size >= min(self.smallest, self.largest):
                self.set(text=words, fontsize=size)
                super().draw(renderer)
                break


def draw_values(
    ax: Axes, words: np.ndarray, fills: np.ndarray, smallest: float = style.SMALLEST_SIZE
) -> None:
    """Write (rows, columns) texts in cells of one unit, where they can have `smallest` points or more."""
    widest = max(words.flat, key=len)
    for row, column in np.argwhere(words != ""):
        look = on_fill(fills[row, column])
        FittedText(ax, (column, row), (0.92, 0.92), [words[row, column]], widest, smallest=smallest, **look)


def draw_scaled(ax: Axes, centre: Any, words: str, size: float, units: Any = 1.0, **look: Any) -> None:
    """Write on a picture that was laid out at a font size, with `units` of data to the inch. It shrinks with it."""
    box = np.multiply((width(words, size), height(words or " ", size)), units)
    FittedText(ax, centre, box, [words], smallest=0, **look)


def on_fill(fill: Any) -> dict[str, Any]:
    """Keywords for a value on a coloured cell, in the ink that reads best on it."""
    return {"color": "black" if style.lightness(fill) > 0.55 else "white", "gid": "value"}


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
    """Break lines after spaces and underscores to fit a width. A word too long for it loses its middle."""
    if width(text, size) <= inches:
        return text
    lines: list[str] = []
    for word in re.findall(r"[^ _]+[ _]*|[ _]+", text):
        if lines and width((lines[-1] + word).rstrip(), size) <= inches:
            lines[-1] += word
        else:
            lines.append(_elided(word, max(3, int(len(word) * inches / width(word.rstrip(), size)))))
    return "\n".join(line.rstrip() for line in lines)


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
    return numbers(values, spread / 2, digits=2)


def numbers(values: np.ndarray, largest: float, digits: int = 3, sign: str = "") -> np.ndarray:
    """Numbers with the count of decimals that gives `largest` so many digits. `sign` is "+" to show that."""
    decimals = max(0, digits - 1 - int(np.floor(np.log10(largest or 1))))
    form = f"{sign}z,.{decimals}f" if decimals <= 6 and largest < 1e7 else f"{sign}.4g"
    texts = [format(value, form).replace("-", "\N{MINUS SIGN}") if value else "0" for value in values.flat]
    return np.array(texts, object).reshape(values.shape)
