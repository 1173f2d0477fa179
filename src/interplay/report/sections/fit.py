"""Fit: the task's measures on rows that can tell, and observed against predicted along the prediction."""

import numpy as np
from markupsafe import Markup

from interplay.report.blocks import Section, Words, html
from interplay.report.data import ReportData
from interplay.report.facts import ModelFacts
from interplay.report.figures import calibration_chart
from interplay.report.links import Name
from interplay.report.tables import table, target_entries
from interplay.wording import in_words, number

# How the rows stand to the model, in a table and in a sentence.
_ROWS = {
    "held out": ("held out", "The rows appear to be held out: the model's trees show no sign of them."),
    "out of fold": ("out of fold", "Each row is predicted out of fold, by a refit that did not see it."),
    "out of bag": (
        "out of bag",
        "These are its training rows, so each is predicted out of bag, by the trees that never saw it.",
    ),
    "training": (
        "training rows",
        "These are its training rows, whose noise it has learned, so no fit is claimed and no calibration is "
        "drawn. Use rows that it never saw, or refits.",
    ),
    "unknown": (
        "assumed held out",
        "The model cannot tell whether it was fitted on these rows. The report assumes that they are held out. "
        "If they are not, the fit looks better than it is.",
    ),
}


def section(data: ReportData) -> Section:
    blocks, charts = [_table(data)], []
    for model in data.models:
        title = f"Calibration of {model.name}" if model.name else "Calibration"
        if info := model.calibration_info:
            charts += [
                calibration_chart(title, cells, info, k) for k, cells in enumerate(model.reliability())
            ]
    if charts:
        guide = (
            "The rows are cut into tenths by their prediction. Where the model is well calibrated, the dashed "
            "diagonal lies within the 95% band of what was observed."
        )
        blocks += [html.paragraph(guide), html.charts(charts)]
    findings = [_finding(data, model) for model in data.models if model.has_response]
    return Section("Fit", blocks, findings={"How well it fits": html.items(findings)} if findings else {})


def _finding(data: ReportData, model: ModelFacts) -> Words:
    measures = [
        f"{name} {' to '.join(dict.fromkeys(map(number, (values.min(), values.max()))))}"
        for name, values in model.scores.items()
        if np.isfinite(values).all()
    ]
    over = ", over the targets" if data.info.has_output_axis else ""
    scores = f"{in_words(measures)}{over}, on {model.n_rows:,} rows. " if measures else ""
    prefix: Words = [Name(model.name), ": "] if model.name else []
    return [*prefix, scores, _ROWS[model.rows][1]]


def _table(data: ReportData) -> Markup:
    fits = [model.means | model.scores for model in data.models]
    measures = dict.fromkeys(name for fit in fits for name in fit)
    records = [
        {
            "Model": model.name or None,
            "Type": model.kind,
            "Target": target,
            "Rows": model.n_rows,
            "They are": _ROWS[model.rows][0] if any(one.has_response for one in data.models) else None,
            "Features": len(model.features),
            **{name: fit[name][place] if name in fit else np.nan for name in measures},
        }
        for model, fit in zip(data.models, fits, strict=True)
        for place, target in enumerate(target_entries(data.info))
    ]
    return table("model", "Fit on these rows", records)
