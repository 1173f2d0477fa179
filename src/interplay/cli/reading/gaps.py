"""How missing values are written."""

import pandas as pd

ERROR_CELLS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
# Gaps among numbers and dates. Among text they may be levels: NA is North America, and None is no pool.
MARKERS = ("na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "\\n", "?", ".", "-", "--", "\u2014")


def is_marker(texts: pd.Series) -> pd.Series:
    return texts.str.lower().isin(MARKERS)
