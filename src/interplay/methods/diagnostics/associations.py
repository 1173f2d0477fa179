"""The dependence between the features in the data."""

import numpy as np

from interplay.context.context import Context
from interplay.data.association import MOST_ROWS, association
from interplay.results.associations import Associations
from interplay.results.base import Info


def feature_associations(context: Context, features: list[int]) -> Associations:
    rows = context.rows
    info = Info(
        n_rows=min(len(rows), MOST_ROWS),
        exact=len(rows) <= MOST_ROWS,
        units="association",
        labels=("association",),
        library=context.library,
    )
    is_categorical = np.array([rows.table[j].kind == "categorical" for j in features])
    values = association(rows, features, context.rng("association"))
    return Associations.clustered([context.names[j] for j in features], values, is_categorical, info)
