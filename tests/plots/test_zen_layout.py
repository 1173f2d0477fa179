import json
from itertools import pairwise
from pathlib import Path

import pytest

from interplay.plots.effects.zen import zigzag, zigzag_columns, zigzags

CASES = json.loads((Path(__file__).parents[1] / "reference" / "zen_layout.json").read_text())["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case["panels"]))
def test_layout_matches_zenplots(case):
    assert zigzag_columns(case["panels"]) == case["columns"]
    assert zigzag(case["panels"]) == list(zip(case["row"], case["column"], strict=True))


def test_panels_never_share_a_cell_and_moves_alternate():
    for count in range(1, 150):
        cells = zigzag(count)
        assert len(set(cells)) == count
        moves = [(abs(a[0] - b[0]), abs(a[1] - b[1])) for a, b in pairwise(cells)]
        assert moves == ([(0, 1), (1, 0)] * count)[: count - 1]


def test_several_paths_keep_their_shapes_and_never_share_a_cell():
    lengths = [5, 1, 1, 3, 2, 9, 1]
    paths = zigzags(lengths)
    assert len({cell for path in paths for cell in path}) == sum(lengths)
    for path, length in zip(paths, lengths, strict=True):
        assert [(row - path[0][0], column - path[0][1]) for row, column in path] == zigzag(length)
