"""Check a model as read against the model's own predictions, on rows chosen to catch a misreading."""

from collections.abc import Callable

import numpy as np

from interplay.data.column import Column
from interplay.data.table import Table
from interplay.engines.tree.compile.binning import group
from interplay.models.ensemble import Ensemble, UnreadableModel
from interplay.models.model import Model

_N_PROBES = 128
_TOP_LEVELS = 3  # most rows pass the splits near a root, so probes of those count


def check_reading(
    model: Model, ensemble: Ensemble, table: Table, read_raw: Callable[[Table], np.ndarray]
) -> None:
    probes = _probe_table(ensemble, table)
    found, expected = read_raw(probes), model.raw(probes.build(np.arange(len(probes))))
    # Rounding grows with the size of the sums, not with their spread, so a shifted target hides nothing more.
    size = max(
        np.abs(expected).max(), np.abs(ensemble.intercept).max(), np.abs(found - ensemble.intercept).max()
    )
    tolerance = max(model.precision, 1e-13) * (16 + 4 * np.sqrt(len(ensemble.roots))) * size
    error = np.abs(found - expected).max() if found.shape == expected.shape else np.inf
    if not error <= tolerance:
        raise UnreadableModel(
            f"the trees as read differ from the model's own predictions by up to {error:.3g}"
        )


def _probe_table(ensemble: Ensemble, table: Table) -> Table:
    """Real rows, then rows of mixed values: thresholds, their neighbours, zeros, missing values, levels."""
    rng = np.random.default_rng(0)
    is_large = len(table) > 1 << 17 or (len(table) * table.cells_per_row > 1 << 17 and table.is_wide)
    sample = table.take(rng.integers(len(table), size=_N_PROBES) if is_large else np.arange(len(table)))
    nodes = _top_splits(ensemble)
    rows = rng.integers(len(sample), size=_N_PROBES)
    replace = {}
    for j, places in enumerate(group(ensemble.column[nodes], table.width)):
        if table.is_wide and not len(places):
            continue
        column = sample[j]
        pool = column.take(np.append(rows, np.argmax(column.missing)))
        picks = np.arange(_N_PROBES)
        picks[_N_PROBES // 4 :: 2] = rng.integers(_N_PROBES, size=len(picks[_N_PROBES // 4 :: 2]))
        picks[rng.integers(_N_PROBES // 4, _N_PROBES, size=8)] = _N_PROBES
        if len(places) and column.kind in ("numeric", "integer") and _reaches_trees(ensemble, j, pool):
            edges = _near_thresholds(column, rng.choice(ensemble.threshold[nodes[places]], _N_PROBES // 4))
            pool = pool.append(edges)
            picks[_N_PROBES // 4 + 1 :: 2] = _N_PROBES + 1 + rng.integers(len(edges), size=3 * _N_PROBES // 8)
        replace[j] = pool.take(picks)
    return table.like(sample.build(rows, replace))


def _reaches_trees(ensemble: Ensemble, feature: int, column: Column) -> bool:
    """Whether thresholds are in the column's own units, as they are unless a pipeline transforms it."""
    if ensemble.source is None:
        return True
    inputs, present = ensemble.encoders[feature](column), ~column.missing
    return inputs.shape[1] == 1 and np.allclose(inputs[present, 0], column.floats()[present], atol=0)


def _top_splits(ensemble: Ensemble) -> np.ndarray:
    level, found = ensemble.roots, []
    for _ in range(_TOP_LEVELS):
        level = level[ensemble.left[level] >= 0]
        found.append(level[~ensemble.is_categorical[level]])
        level = np.concatenate([ensemble.left[level], ensemble.right[level]])
    return np.concatenate(found)


def _near_thresholds(column: Column, thresholds: np.ndarray) -> Column:
    present = column.floats()[~column.missing]
    low, high = (present.min(), present.max()) if len(present) else (0.0, 0.0)
    thresholds = thresholds[(low <= thresholds) & (thresholds <= high) & (np.abs(thresholds) < 1e18)]
    if column.kind == "integer":
        values = [np.floor(thresholds), np.ceil(thresholds)]
    else:
        casts = (thresholds, thresholds.astype(np.float32))
        values = [
            *casts,
            *(np.nextafter(cast, cast.dtype.type(end)) for cast in casts for end in (-np.inf, np.inf)),
        ]
    return column.holding(np.concatenate([*values, [np.clip(0.0, low, high)]]))
