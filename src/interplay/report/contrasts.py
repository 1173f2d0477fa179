"""What the sections on models and on segments share."""

import numpy as np
from markupsafe import Markup

from interplay.report.blocks import Words
from interplay.report.links import Links, Name
from interplay.report.tables import table
from interplay.results.contrasts import Contrasts
from interplay.wording import counted, number

MOST_OVERLAID = 4
HOW_MEASURED = (
    "A difference is the root mean square gap between two partial dependence curves, each centred, so it "
    "compares shapes and not heights. The intervals take the rows as a sample and the models as fixed. "
    "They hold all at once, and start at 0 for a difference too small to matter. "
    "The table is ranked by their lower end, and the leading features are drawn below it."
)


def contrast_finding(contrasts: Contrasts, links: Links) -> Words:
    row = contrasts.rows[0]
    if all(np.isnan(one.upper) for one in contrasts.rows):
        return ["There are too few rows to tell whether the curves have the same shape."]
    if not row.differs:
        return ["No feature's curve was found to differ in shape by enough to matter."]
    n_sure = len({one.feature for one in contrasts.rows if one.differs})
    return [
        f"Curves differ in shape for {counted(n_sure, 'feature')}, most clearly for ",
        links.feature(row.feature),
        f": {contrasts.by} ",
        Name(contrasts.label(row)),
        f" departs from {row.reference} by {number(row.size)} in {contrasts.info.output_name} "
        f"(95% interval {number(row.lower)} to {number(row.upper)}).",
    ]


def contrast_table(name: str, contrasts: Contrasts, links: Links) -> Markup:
    records = [
        {
            "Rank": rank,
            "Feature": links.feature(row.feature),
            name.capitalize(): row.group,
            "Against": row.reference,
            "Target": str(row.target) if contrasts.info.has_output_axis else None,
            f"Difference: {contrasts.info.output_name}": row.size,
            "95% lower": row.lower,
            "95% upper": row.upper,
            "Widest at": row.at,
            "Gap there": row.gap,
        }
        for rank, row in enumerate(contrasts.rows, 1)
    ]
    return table(f"{name}-difference", "Where they differ", records)
