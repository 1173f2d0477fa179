"""The dependence between the features in the data."""

import numpy as np

from interplay.data.association import MOST_ROWS, association
from interplay.methods.subject import Subject
from interplay.results.associations import Associations
from interplay.results.base import Info


def feature_associations(subject: Subject, features: list[int]) -> Associations:
    rows = subject.rows
    info = Info(
        n_rows=min(len(rows), MOST_ROWS),
        exact=len(rows) <= MOST_ROWS,
        units="association",
        labels=("association",),
        library=subject.library,
    )
    is_categorical = np.array([rows.table[j].kind == "categorical" for j in features])
    values = association(rows, features, subject.rng("association"))
    return Associations.clustered([subject.names[j] for j in features], values, is_categorical, info)
