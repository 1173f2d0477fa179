"""The slow, obvious reading of an Ensemble, and rows that lie on its thresholds."""

import numpy as np

from interplay.data.intake import as_table
from interplay.models import adapt


def bind(estimator, X):
    """The adapted model and the table of its columns."""
    table = as_table(X)
    model = adapt(estimator, table)
    return model, table.select(model.columns)


def fresh(table):
    return table.build(np.arange(len(table)))


def predictions(estimator, X, scale="response", target=None):
    model, table = bind(estimator, X)
    return model.output(scale, target, default="response")(model.raw(fresh(table)))


def goes_left(trees, node, value):
    if np.isnan(value) or (value == 0 and trees.zero_is_missing[node]):
        return trees.missing_left[node]
    if trees.is_categorical[node]:
        listed = trees.listed[trees.listed_start[node] : trees.listed_start[node + 1]]
        return (value in listed) == trees.listed_go_left
    return value <= trees.threshold[node]


def inputs(trees, table):
    """(n_rows, n_inputs) the numbers that the trees compare."""
    by_column = np.column_stack([encode(table[index]) for index, encode in enumerate(trees.encoders)])
    return (
        by_column if trees.source is None else by_column[:, np.argsort(np.argsort(trees.source, stable=True))]
    )


def leaves(trees, table):
    """(n_rows, n_trees) the node at which each row ends."""
    rows = inputs(trees, table).tolist()
    left, right, feature = trees.left.tolist(), trees.right.tolist(), trees.feature.tolist()
    reached = np.empty((len(rows), len(trees.roots)), int)
    for place, row in enumerate(rows):
        for tree, node in enumerate(trees.roots.tolist()):
            while left[node] >= 0:
                node = left[node] if goes_left(trees, node, row[feature[node]]) else right[node]
            reached[place, tree] = node
    return reached


def walk(trees, table):
    raw = np.tile(trees.intercept, (len(table), 1))
    for first, reached in zip(trees.first_output, leaves(trees, table).T, strict=True):
        raw[:, first : first + trees.value.shape[1]] += trees.value[reached]
    return raw


def probes(trees, table, with_nan):
    """A native table whose float columns hold each threshold, its neighbours, zeros and perhaps NaN."""
    rng = np.random.default_rng(0)
    values = {}
    for index in range(table.width):
        splits = (trees.left >= 0) & (trees.column == index)
        if table[index].values.dtype.kind != "f" or trees.is_categorical[splits].any():
            continue
        exact = np.unique(trees.threshold[splits])
        exact = exact[np.abs(exact) < 1e30]
        near = [exact, [0.0, -0.0, 1e-36, -1e-36] * 3]
        for dtype in (np.float32, np.float64):
            rounded = exact.astype(dtype)
            near += [rounded, np.nextafter(rounded, dtype(np.inf)), np.nextafter(rounded, dtype(-np.inf))]
        values[index] = np.unique(np.concatenate(near)).tolist() + [0.0] * 5 + [np.nan] * 8 * with_nan
    n_rows = max(map(len, values.values()))
    replace = {
        index: table[index]._like(table[index]._build(rng.permutation(np.resize(listed, n_rows))))
        for index, listed in values.items()
    }
    return table.build(rng.integers(0, len(table), n_rows), replace)
