"""Where the panels of a zen plot go."""

from collections.abc import Sequence
from itertools import takewhile
from math import sqrt

from interplay.errors import check_count

_PAGE_ASPECT = 8.5 / 11


def zigzag_columns(n_panels: int) -> int:
    """The width of the grid: odd, so that the zigzag can turn, and chosen to fill an upright page."""
    columns = max(3, round((1 + sqrt(1 + 4 * n_panels * _PAGE_ASPECT)) / 2))
    return columns if columns % 2 else columns + 1


def zigzag(n_panels: int) -> list[tuple[int, int]]:
    """The (row, column) of each panel, from the top left.

    Moves are horizontal and vertical in turn, so each panel shares an axis with the one before it.

    >>> zigzag(5)
    [(0, 0), (0, 1), (1, 1), (1, 2), (0, 2)]
    """
    columns = zigzag_columns(check_count("n_panels", n_panels))
    cells, heading = [(0, 0)], 1

    def is_free(cell: tuple[int, int]) -> bool:
        return cell[0] >= 0 and 0 <= cell[1] < columns and cell not in cells

    while len(cells) < n_panels:
        row, column = cells[-1]
        if len(cells) % 2:
            heading = heading if 0 <= column + heading < columns else -heading
            cells.append((row, column + heading))
        else:
            ahead = column + heading
            detour = [(row - 1, column), (row - 1, ahead), (row, ahead), (row, ahead + heading)]
            room = len(list(takewhile(is_free, detour)))
            cells.append(detour[0] if room >= min(len(detour), n_panels - len(cells)) else (row + 1, column))
    return cells


def zigzags(lengths: Sequence[int]) -> list[list[tuple[int, int]]]:
    """The cells of several paths, each a zigzag of its own, set like words on a page.

    One zigzag with a blank at each break would turn many short paths into a chequerboard.

    >>> zigzags([2, 1, 1])
    [[(0, 0), (0, 1)], [(0, 2)], [(1, 0)]]
    """
    page_width = zigzag_columns(sum(lengths))
    placed: list[list[tuple[int, int]]] = []
    top = left = bottom = 0
    for cells in map(zigzag, lengths):
        height, width = (max(line) + 1 for line in zip(*cells, strict=True))
        if left + width > page_width:
            top, left = bottom, 0
        placed.append([(top + row, left + column) for row, column in cells])
        left, bottom = left + width, max(bottom, top + height)
    return placed
