"""Features: a panel of curves for each of the most important features."""

from markupsafe import Markup

from interplay.report.blocks import RecordEntry, Section, Words, html
from interplay.report.data import ReportData
from interplay.report.figures import IN_PANEL, curve_picture, influence_picture
from interplay.report.links import Name
from interplay.results.calibration import Calibration
from interplay.results.curves import Curves
from interplay.results.diagnostics import CHECK_NAMES

_N_CURVES = 40
_HOW_TO_READ = (
    "Each figure has its own vertical scale. Grey bars show where the data lies, missing values have a slot "
    "at the right, and bands and error bars are 95% intervals."
)
_GUIDE = {
    "Partial dependence (PD) and ICE": "The mean prediction when every row is given a value. "
    "Thin lines are single rows. If they are not parallel, the feature interacts.",
    "Accumulated local effects (ALE)": "Moves each row only a little, and so stays close to the data. "
    "It is shifted to the height of PD: compare the shapes.",
    "Influence sensitivity": "Each point is one row's Shapley value. The trend is the feature's effect. "
    "The spread around it is interaction, coloured by the strongest partner.",
}
_CALIBRATION_GUIDE = {
    "Observed against predicted": "Means of the rows as they are, by level or tenth of the data. "
    "A prediction outside the band points to a poor fit there."
}


def section(data: ReportData) -> Section:
    names, info = data.panel_features, data.shapley.info
    record = [RecordEntry("Shapley values", info, "" if info.exact else "background or feature orders")]
    calibration, panels = None, []
    if names:
        ice = data.first.ice(names, n_curves=_N_CURVES, target=data.target)
        record.insert(0, RecordEntry("Partial dependence", ice.info))
        if data.has_response and data.task.estimates_y:
            calibration = data.first.calibration(names, target=data.target)
            record.append(RecordEntry("Observed against predicted", calibration.info))
        panels = [_panel(data, name, ice, calibration) for name in names]
    blocks = [
        html.paragraph(_introduction(data)),
        html.guide(_GUIDE | _CALIBRATION_GUIDE if calibration else _GUIDE),
        html.paragraph([data.links.feature(name) for name in names], "chips"),
        *panels,
    ]
    return Section("Features", blocks, record)


def _introduction(data: ReportData) -> Words:
    n_panels, n_features = len(data.panel_features), len(data.first.features)
    if n_panels == n_features:
        return _HOW_TO_READ
    aside = ", identifiers aside" if data.privacy.identifiers else ""
    return [
        f"There are panels for the {n_panels} most important of {n_features} features{aside}. The ",
        Name("tables", "#feature-table"),
        f" hold them all. {_HOW_TO_READ}",
    ]


def _panel(data: ReportData, name: str, ice: Curves, calibration: Calibration | None) -> Markup:
    diagnostics = data.models[0].diagnostics
    evidence = diagnostics.evidence[name]
    pictures = [
        curve_picture(
            ice.plot(name, color="none", **IN_PANEL),
            "Partial dependence and ICE",
            ice[name].axis,
            lambda target: {data.info.labels[target]: ice[name].means[0, :, target]},
        ),
        curve_picture(
            diagnostics.plot(name, **IN_PANEL),
            "ALE against partial dependence",
            evidence.ale.axis,
            lambda target: {
                "PD": evidence.dependence.means[0, :, target],
                "ALE": evidence.ale.means[0, :, target],
                "% of rows unlike the data": (100 * evidence.unlike).round(),
            },
        ),
        influence_picture(
            data.shapley.dependence(name, **IN_PANEL), name, {"mean influence": (data.shapley, None)}
        ),
    ]
    if calibration:
        part = calibration[name]
        fit = curve_picture(
            calibration.plot(name, **IN_PANEL),
            "Observed against predicted",
            part.axis,
            lambda target: {
                "observed": part.observed[:, target],
                "predicted": part.predicted[:, target],
                "% of rows": 100 * part.shares,
            },
        )
        pictures.append(fit)
    cautions = []
    for check in diagnostics.flags:
        if check.feature == name:
            of_target = "" if check.target is None else f" ({check.target})"
            cautions.append([Name(f"{CHECK_NAMES[check.kind]}{of_target}."), f" {check.detail}"])
    return html.panel(name, [html.cautions(cautions), html.gallery(pictures)], data.links.feature_id(name))
