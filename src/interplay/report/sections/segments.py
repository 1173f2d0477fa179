"""Segments: where the model's curves differ between the segments that `by` gives."""

from dataclasses import replace
from typing import Any

from markupsafe import Markup

from interplay.report.blocks import RecordEntry, Section, html
from interplay.report.contrasts import HOW_MEASURED, MOST_OVERLAID, contrast_finding, contrast_table
from interplay.report.data import ReportData
from interplay.report.figures import IN_PANEL, curve_picture, influence_picture
from interplay.report.links import Name

_MOST_DRAWN = 6


def section(data: ReportData) -> Section | None:
    names = data.privacy.showable(data.first.features)
    if data.segments is None or not names:
        return None
    by, segments = data.segments.name, data.segments.rename(None)
    others = [name for name in names if name != by]
    contrasts = data.first.contrasts(others or names, by=data.by, target=data.target)
    if (n_segments := len(segments.cat.categories)) > _MOST_DRAWN:
        # Those that differ most keep a line of their own.
        kept = list(dict.fromkeys(row.group for row in contrasts.rows))[: _MOST_DRAWN - 1]
        pooled = f"the other {n_segments - len(kept)}"
        segments = segments.cat.set_categories([*kept, pooled]).fillna(pooled)
    leading = contrasts.ranked()[:MOST_OVERLAID]
    shared: dict[str, Any] = {"scale": contrasts.info.scale, "target": data.target}
    curves = replace(data.first.partial_dependence(leading, by=segments, **shared), by=by)
    of_points = segments.iloc[data.shapley.rows]
    groups = {str(label): (data.shapley, of_points.to_numpy() == label) for label in curves.segments}

    def panel(name: str) -> Markup:
        dependence = curve_picture(
            curves.plot(name, **IN_PANEL),
            "Partial dependence",
            curves[name].axis,
            lambda target: dict(zip(groups, curves[name].means[..., target], strict=True)),
        )
        influence = influence_picture(data.shapley.dependence(name, by=of_points, **IN_PANEL), name, groups)
        return html.panel([data.links.feature(name), f" by {by}"], [html.gallery([dependence, influence])])

    blocks = [
        html.paragraph(["Each ", Name(contrasts.by), f" against the other rows. {HOW_MEASURED}"]),
        contrast_table("segment", contrasts, data.links),
        *map(panel, curves),
    ]
    record = [RecordEntry("Segment differences", contrasts.info)]
    return Section("Segments", blocks, record, {"Segments": contrast_finding(contrasts, data.links)})
