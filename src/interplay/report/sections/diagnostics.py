"""Diagnostics: the cautions, and every check of every feature of every model."""

import numpy as np
from markupsafe import Markup

from interplay.report.blocks import RecordEntry, Section, html
from interplay.report.data import ReportData
from interplay.report.facts import shared_flags
from interplay.report.tables import TableCell, as_cell, table
from interplay.results.diagnostics import CHECK_NAMES, FEWEST_ROWS, MOST_UNLIKE, Check
from interplay.wording import percent

_GUIDE = {
    "Extrapolation": "The share of the rows behind PD with values that next to no real row has together. "
    f"Flagged from {percent(MOST_UNLIKE)}.",
    "PD and ALE disagree": "Their gap as a share of the effect. "
    "Flagged if it is large, matters to the prediction and exceeds the noise.",
    "Cliff": "The largest jump between close values, as a share of the curve's range. "
    "Flagged if it is large and matters to the prediction.",
    "Thin levels": f"The number of levels, missing among them, with fewer than {FEWEST_ROWS} rows.",
    "Monotonicity": "Whether any row's prediction ever moves against a declared direction. "
    "Checked only where one is declared.",
    "Not measured": "The check does not apply to the feature, or there are too few rows for it.",
}


def section(data: ReportData) -> Section:
    blocks = [_caution_table(data), _check_table(data), html.guide(_GUIDE)]
    record = [
        RecordEntry(f"Diagnostics of {model.name}" if model.name else "Diagnostics", model.checked_info)
        for model in data.models
    ]
    return Section("Diagnostics", blocks, record)


def _caution_table(data: ReportData) -> Markup:
    records = [
        {
            "Model": ", ".join(model.name for model in models) if data.is_comparison else None,
            "Feature": data.links.feature(check.feature, models[0] is data.models[0]),
            "Check": CHECK_NAMES[check.kind],
            "Target": ("all" if check.target is None else str(check.target))
            if data.info.has_output_axis
            else None,
            "What was found": check.detail,
        }
        for check, models in shared_flags(data.models)
    ]
    return table("caution", "Cautions", records, if_empty="No check raised a caution.")


def _check_table(data: ReportData) -> Markup:
    used, records = {check.kind for model in data.models for check in model.checks}, []
    for model in data.models:
        ordered = sorted(model.checks, key=lambda check: (check.flagged, check.value))
        worst = {(check.feature, check.kind): check for check in ordered}
        for name in model.checked_features:
            cells = {
                title: _cell(worst.get((name, kind)), model.directions.get(name, 0))
                for kind, title in CHECK_NAMES.items()
                if kind in used
            }
            link = data.links.feature(name, model is data.models[0])
            records.append({"Model": model.name or None, "Feature": link, **cells})
    return table("check", "Every check", records)


def _cell(check: Check | None, direction: int) -> TableCell:
    if check is None:
        return as_cell(np.nan)
    if not check.is_measured:
        return as_cell(np.nan)._replace(text="not measured")
    if check.kind == "thin_levels":
        return as_cell(int(check.value))._replace(is_flagged=check.flagged)
    if check.kind == "monotonicity":
        verdict = f"failed for {percent(check.value)} of rows" if check.flagged else "passed"
        words = f"{'increasing' if direction > 0 else 'decreasing'}: {verdict}"
        return TableCell(words, is_number=True, is_flagged=check.flagged)
    return as_cell(check.value)._replace(text=percent(check.value), is_flagged=check.flagged)
