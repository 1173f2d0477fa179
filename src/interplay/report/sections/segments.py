"""Segments: where the model's curves differ between the segments that `by` gives."""

from markupsafe import Markup

from interplay.report.blocks import RecordEntry, Section, html
from interplay.report.charts import curve_chart
from interplay.report.contrasts import (
    HOW_MEASURED,
    MOST_OVERLAID,
    contrast_finding,
    contrast_table,
    differing,
)
from interplay.report.data import ReportData
from interplay.report.figures import for_target, influence_chart, mean_series
from interplay.report.links import Name


def section(data: ReportData) -> Section | None:
    if (contrasts := data.segment_contrasts()) is None:
        return None
    compared = set(contrasts.ranked())
    names = differing(contrasts) or [name for name in data.curve_features if name in compared][:MOST_OVERLAID]
    curves, influences = data.by_segment(names, contrasts)
    info, by = curves.info, curves.info.naming.name(contrasts.by)

    def link(name: str) -> Name:
        return Name(info.naming.name(name), f"#{data.links.feature_id(name, 'segment')}")

    def panel(name: str) -> Markup:
        curve, charts = curves[name], []
        for target, label in enumerate(info.labels):
            series = [mean_series(one, curve, target, place) for place, one in enumerate(curves.segments)]
            charts.append(
                curve_chart(for_target("Partial dependence", info, target), curve.axis, info, label, series)
            )
            if name in influences:
                charts.append(
                    influence_chart(influences[name], info, data.shapley_importance.info.labels, target)
                )
        heading = [data.links.feature(name), f" by {by}"]
        return html.panel(heading, [html.charts(charts)], data.links.feature_id(name, "segment"))

    blocks = [
        html.paragraph(["Each ", Name(by), f" against the other rows. {HOW_MEASURED}"]),
        contrast_table("segment", contrasts, link),
        html.gallery([panel(name) for name in names]),
    ]
    record = [RecordEntry("Segment differences", contrasts.info)]
    return Section("Segments", blocks, record, {"Segments": contrast_finding(contrasts, link)})
