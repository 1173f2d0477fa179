"""Models: where each model of a comparison departs from the first."""

from functools import partial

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
from interplay.report.figures import for_target, importance_picture, influence_chart, mean_series
from interplay.report.links import Name
from interplay.wording import in_words


def section(data: ReportData) -> Section | None:
    if not data.is_comparison:
        return None
    link = partial(data.links.feature, is_first_model=False)
    importances = html.gallery([importance_picture(data.model_importances(), link)])
    if data.unlike_quantities:
        unlike = in_words(data.unlike_quantities, len(data.unlike_quantities))
        reason = f"The models predict different quantities ({unlike}), so their curves are not compared."
        return Section("Models", [html.paragraph(reason), importances])
    if not data.compared_features:
        return Section("Models", [importances])
    contrasts = data.model_contrasts()
    curves = data.model_curves(contrasts.info.scale)
    info = next(iter(curves.values())).info
    names = list(dict.fromkeys([*differing(contrasts), *data.compared_features]))

    def dependence(name: str, title: str, target: int, anchor: str = "") -> Markup:
        taken = {model: one[name] for model, one in curves.items() if name in one}
        series = [mean_series(model, curve, target) for model, curve in taken.items()]
        axis, title = next(iter(taken.values())).axis, for_target(title, info, target)
        return curve_chart(title, axis, info, info.labels[target], series, anchor="" if target else anchor)

    def panel(name: str) -> Markup:
        charts, influence = [], data.model_influence(name)
        for target in range(len(info.targets)):
            charts.append(dependence(name, "Partial dependence", target))
            charts += [influence_chart(influence[0], info, influence[1], target)] if influence else []
        heading = [data.links.feature(name), " by model"]
        return html.panel(heading, [html.charts(charts)], data.links.feature_id(name, "model"))

    rest = [
        dependence(name, info.naming.name(name), target, data.links.feature_id(name, "model"))
        for name in names[MOST_OVERLAID:]
        for target in range(len(info.targets))
    ]
    caveat = (
        ""
        if data.have_same_rows
        else " The models have different rows, so their influences are not overlaid."
    )
    blocks = [
        html.paragraph(["Each model against ", Name(data.models[0].name), f". {HOW_MEASURED}{caveat}"]),
        contrast_table("model", contrasts, link),
        html.gallery([panel(name) for name in names[:MOST_OVERLAID]]),
        html.charts(rest),
        importances,
    ]
    record = [RecordEntry("Model differences", contrasts.info)]
    return Section("Models", blocks, record, {"Models": contrast_finding(contrasts, link)})
