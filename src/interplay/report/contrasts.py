"""What the sections on models and on segments share."""

from collections.abc import Callable

import numpy as np
from markupsafe import Markup

from interplay.report.blocks import Words
from interplay.report.links import Name
from interplay.report.tables import TableCell, as_cell, table
from interplay.results.contrasts import Contrast, Contrasts
from interplay.wording import counted, number

MOST_OVERLAID = 4
HOW_MEASURED = (
    "A difference is the root mean square gap between two partial dependence curves, each centred, so it "
    "compares shapes and not heights. The intervals take the rows as a sample and the models as fixed, and hold "
    "all at once. Only differences that are large enough to matter are listed."
)
_NONE = "No feature's curve was found to differ in shape by enough to matter."


def differing(contrasts: Contrasts) -> list[str]:
    return list(dict.fromkeys(row.feature for row in contrasts.rows if row.differs))


def contrast_finding(contrasts: Contrasts, link: Callable[[str], Name]) -> Words:
    row = contrasts.rows[0]
    if all(np.isnan(one.upper) for one in contrasts.rows):
        return ["There are too few rows to tell whether the curves have the same shape."]
    if not row.differs:
        return [_NONE]
    return [
        f"Curves differ in shape for {counted(len(differing(contrasts)), 'feature')}, most clearly for ",
        link(row.feature),
        f": {contrasts.info.naming.name(contrasts.by)} ",
        Name(contrasts.label(row)),
        f" departs from {row.reference} by {number(row.size)} in {contrasts.info.output_name} "
        f"(95% interval {number(row.lower)} to {number(row.upper)}).",
    ]


def contrast_table(name: str, contrasts: Contrasts, link: Callable[[str], Name]) -> Markup:
    records = [
        {
            "Rank": rank,
            "Feature": link(row.feature),
            name.capitalize(): row.group,
            "Against": row.reference,
            "Target": str(row.target) if contrasts.info.has_output_axis else None,
            f"Difference: {contrasts.info.output_name}": row.size,
            "95% lower": row.lower,
            "95% upper": row.upper,
            "Widest at": _widest(row),
            "Gap there": row.gap,
        }
        for rank, row in enumerate(contrasts.rows, 1)
        if row.differs
    ]
    return table(f"{name}-difference", "Where they differ", records, if_empty=_NONE)


def _widest(row: Contrast) -> TableCell:
    return as_cell(row.point)._replace(text=row.at) if isinstance(row.point, float) else as_cell(row.at)
