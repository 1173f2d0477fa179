"""Models: where each model of a comparison departs from the first."""

from typing import Any

from markupsafe import Markup

from interplay.report.blocks import RecordEntry, Section, html
from interplay.report.contrasts import HOW_MEASURED, MOST_OVERLAID, contrast_finding, contrast_table
from interplay.report.data import ReportData
from interplay.report.figures import IN_PANEL, curve_picture, importance_picture, influence_picture
from interplay.report.links import Name
from interplay.wording import in_words


def section(data: ReportData) -> Section | None:
    names = data.privacy.showable(dict.fromkeys(name for model in data.models for name in model.features))
    if data.each is None or not names:
        return None
    importances = html.gallery([importance_picture(data.each.importance(target=data.target), data.links)])
    if data.unlike_quantities:
        unlike = in_words(data.unlike_quantities, len(data.unlike_quantities))
        reason = f"The models predict different quantities ({unlike}), so their curves are not compared."
        return Section("Models", [html.paragraph(reason), importances])
    contrasts = data.each.contrasts(names, target=data.target)
    leading = contrasts.ranked()[:MOST_OVERLAID]
    scale: Any = contrasts.info.scale
    curves = data.each.partial_dependence(leading, scale=scale, target=data.target)
    shapley = data.compared_shapley()

    def panel(name: str) -> Markup:
        taken = {model: one[name] for model, one in curves.items() if name in one}
        pictures = [
            curve_picture(
                curves.plot(name, **IN_PANEL),
                "Partial dependence",
                min((curve.axis for curve in taken.values()), key=lambda axis: axis.n_slots),
                lambda target: {model: curve.means[0, :, target] for model, curve in taken.items()},
            )
        ]
        if shapley:
            groups = {model: (shapley[model], None) for model in taken}
            pictures.append(influence_picture(shapley.dependence(name, **IN_PANEL), name, groups))
        return html.panel([data.links.feature(name), " by model"], [html.gallery(pictures)])

    caveat = "" if shapley else " The models have different rows, so their influences are not overlaid."
    blocks = [
        html.paragraph(["Each model against ", Name(data.models[0].name), f". {HOW_MEASURED}{caveat}"]),
        contrast_table("model", contrasts, data.links),
        *map(panel, leading),
        importances,
    ]
    record = [RecordEntry("Model differences", contrasts.info)]
    return Section("Models", blocks, record, {"Models": contrast_finding(contrasts, data.links)})
