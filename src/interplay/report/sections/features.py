"""Features: a full panel of curves for each of the most important features, and one curve for each of the others."""

from markupsafe import Markup

from interplay.report.blocks import RecordEntry, Section, Words, html
from interplay.report.charts import Series, curve_chart
from interplay.report.data import MOST_CURVES, ReportData
from interplay.report.figures import calibration_chart, for_target, influence_chart, mean_series
from interplay.report.links import Name
from interplay.results.curves import Curves
from interplay.results.diagnostics import CHECK_NAMES
from interplay.wording import counted

_HOW_TO_READ = (
    "Each figure has its own vertical scale. Grey bars show where the data lies, missing values have a slot "
    "at the right, and bands and error bars are 95% intervals."
)


def section(data: ReportData) -> Section:
    curves, names, info = data.curves, data.panel_features, data.shapley_importance.info
    record = [RecordEntry("Shapley values", info, "" if info.exact else "background or feature orders")]
    blocks = [html.paragraph(_introduction(data))]
    if curves is not None:
        record.insert(0, RecordEntry("Partial dependence", curves.info))
        if calibration := data.models[0].calibration_info:
            record.append(RecordEntry("Observed against predicted", calibration))
        blocks += [html.guide(_guide(data)), html.paragraph(list(map(data.links.feature, names)), "chips")]
        blocks += [_panel(data, name, curves) for name in names]
        if rest := data.curve_features[len(names) :]:
            charts = [_compact(data, name, curves) for name in rest]
            blocks += [html.heading("The other features, most important first"), html.charts(charts)]
    return Section("Features", blocks, record)


def _introduction(data: ReportData) -> Words:
    n_panels, n_curves, n_features = len(data.panel_features), len(data.curve_features), len(data.features)
    if n_panels == n_features:
        return _HOW_TO_READ
    words: list[str | Name] = [
        f"There are full panels for the {n_panels} most important of {n_features} features"
    ]
    words.append(f", and a curve for each of {n_curves - n_panels} more. " if n_curves > n_panels else ". ")
    if n_curves < n_features:
        words += [f"At most {MOST_CURVES} get a curve, and the ", Name("table", "#feature-table")]
        words.append(" says why a feature has none. ")
    return [*words, _HOW_TO_READ]


def _guide(data: ReportData) -> dict[str, str]:
    least = data.privacy.least
    each = "one row" if least == 1 else f"the mean of {least} or more similar rows"
    guide = {
        "Partial dependence (PD) and ICE": "The mean prediction when every row is given a value. "
        f"Each thin line is {each}. If they are not parallel, the feature interacts in the model.",
        "Accumulated local effects (ALE)": "Moves each row only a little, and so stays close to the data. "
        "It is shifted to the height of PD: compare the shapes.",
        "Influence sensitivity": f"Each point is the Shapley value of {each}. The line joins the means of "
        "neighbouring rows. The spread around it is interaction, coloured by the strongest partner.",
    }
    if data.models[0].calibration_info:
        guide["Observed against predicted"] = (
            "Means of the rows as they are, by level or tenth of the data. Rows too few to show join the "
            "smallest group. A prediction outside the band points to a poor fit there."
        )
    return guide


def _cautions(data: ReportData, name: str) -> list[Words]:
    return [
        [
            Name(CHECK_NAMES[check.kind] + ("." if check.target is None else f" ({check.target}).")),
            f" {check.detail}",
        ]
        for check in data.models[0].flags
        if check.feature == name
    ]


def _panel(data: ReportData, name: str, curves: Curves) -> Markup:
    model, curve, info, charts = data.models[0], curves[name], curves.info, []
    evidence, influence, cells = model.evidence(name), data.influence(name), model.calibration(name)
    for target, label in enumerate(info.labels):
        lines = None if curve.lines is None else curve.lines[0, ..., target]
        title, series = (
            for_target("Partial dependence and ICE", info, target),
            mean_series(label, curve, target),
        )
        charts.append(curve_chart(title, curve.axis, info, label, [series], lines=lines))
        if evidence:
            prefix = f"{info.targets[target]}: " if info.has_output_axis else ""
            both = [series._replace(name=f"{prefix}PD"), mean_series(f"{prefix}ALE", evidence.ale, target)]
            unlike = Series("% of rows unlike the data", (100 * evidence.unlike).round())
            title = for_target("ALE against PD", info, target)
            charts.append(curve_chart(title, curve.axis, info, label, both, unseen=[unlike]))
        if influence:
            found, partner = influence
            caption = "" if partner is None else f"Colour: {info.naming.label(partner)}"
            charts.append(influence_chart(found, info, data.shapley_importance.info.labels, target, caption))
        if cells and model.calibration_info:
            charts.append(
                calibration_chart("Observed against predicted", cells, model.calibration_info, target)
            )
    blocks = [html.cautions(_cautions(data, name)), html.charts(charts)]
    return html.panel(info.naming.name(name), blocks, data.links.feature_id(name))


def _compact(data: ReportData, name: str, curves: Curves) -> Markup:
    info, curve, n_cautions = curves.info, curves[name], len(_cautions(data, name))
    return curve_chart(
        info.naming.name(name),
        curve.axis,
        info,
        info.output_name,
        [mean_series(label, curve, target) for target, label in enumerate(info.labels)],
        caption=[Name(counted(n_cautions, "caution"), "#caution-table")] if n_cautions else "",
        anchor=data.links.feature_id(name),
    )
