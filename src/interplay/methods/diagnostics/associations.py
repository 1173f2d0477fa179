"""The dependence between the features in the data."""

import numpy as np

from interplay.context import budget
from interplay.context.query import Query
from interplay.data.association import MOST_ROWS, association
from interplay.fitting.seriation import cluster_order
from interplay.results.associations import Associations
from interplay.results.info import Info


def feature_associations(query: Query) -> Associations:
    """The association of every pair of the query's features, in clustered order."""
    budget.check_pairs(query)
    rows, features = query.rows, query.features
    values = association(rows, features, query.context.rng("association"))
    order, linkage = cluster_order(values)
    info = Info(
        n_rows=min(len(rows), MOST_ROWS),
        exact=len(rows) == query.plan.n_rows <= MOST_ROWS,
        units="association",
        labels=("association",),
        facts=query.notes,
        library=query.context.library,
        naming=query.context.naming,
    )
    return Associations(
        features=tuple(rows.table.names[features[place]] for place in order),
        values=values[np.ix_(order, order)],
        is_categorical=np.array([rows.table[j].kind == "categorical" for j in features])[order],
        linkage=linkage,
        info=info,
    )
