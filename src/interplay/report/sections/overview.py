"""Overview: the heatmap, network and importance of the strongest features, a table of all, and the fit."""

import numpy as np
from markupsafe import Markup

from interplay.report import hotspots
from interplay.report.blocks import Section, html
from interplay.report.data import ReportData
from interplay.report.figures import MOST_FEATURES, importance_picture, picture
from interplay.report.tables import table, target_entries

_MOST_EDGES = 30


def section(data: ReportData) -> Section:
    blocks = []
    if len(data.first.features) > 1:
        advice = "Click a feature or a pair to go to its panel. Point at a figure to read its values."
        blocks += [html.paragraph(advice), _heatmap_and_network(data)]
    kinds = {"Permutation": data.importance, "Shapley": data.shapley.importance()}
    caption = "Permutation shuffles one feature at a time. Shapley values share out each prediction."
    blocks += [
        html.gallery([importance_picture(kinds, data.links, caption)]),
        _feature_table(data),
        _fit_table(data),
    ]
    if data.has_response:
        warning = "If the model was fitted to these rows, its fit looks better here than it will on new ones."
        blocks.append(html.paragraph(warning, "quiet"))
    return Section("Overview", blocks)


def _heatmap_and_network(data: ReportData) -> Markup:
    vivi, cut = data.vivi, ""
    if len(vivi.features) > MOST_FEATURES:
        cut = f"The {MOST_FEATURES} strongest of {len(vivi.features)} features. "
        vivi = vivi.top(MOST_FEATURES)
    heatmap = picture(
        vivi.heatmap(annotate=False),
        "Heatmap",
        lambda ax, target: hotspots.over_heatmap(ax, vivi, target, data.links),
        f"{cut}Green on the diagonal is importance. Purple is how strongly two features interact.",
    )
    strengths = np.sort(np.nan_to_num(np.tril(vivi.pair_strength(), -1)), axis=None)[::-1]
    threshold = float(strengths[_MOST_EDGES]) if (strengths > 0).sum() > _MOST_EDGES else None
    network = picture(
        vivi.network(threshold=threshold),
        "Network",
        lambda ax, target: hotspots.over_network(ax, vivi, target, data.links),
        f"{cut}Larger nodes matter more, and thicker edges interact more.",
    )
    return html.gallery([heatmap, network])


def _feature_table(data: ReportData) -> Markup:
    importance, influence, links = data.importance, data.shapley.importance(), data.links
    values, errors = map(importance.info.by_output, (importance.values, importance.std_error))
    flagged = [check.feature for check in data.models[0].diagnostics.flags]
    records, ids = [], []
    for rank, j in enumerate(importance.ranking(), 1):
        name = importance.features[j]
        sizes = np.atleast_1d(
            influence[name] if name in influence.features else np.full(len(data.info.targets), np.nan)
        )
        for place, target in enumerate(target_entries(data.info)):
            own = place if importance.info.has_output_axis else 0
            ids.append("" if place or links.has_panel(name) else links.feature_id(name))
            records.append(
                {
                    "Rank": rank,
                    "Feature": links.feature(name) if links.has_panel(name) else name,
                    "Target": target,
                    f"Importance: {importance.label}": values[j, own],
                    "Standard error": errors[j, own],
                    f"Mean |Shapley value|: {influence.info.output_name}": sizes[place],
                    "Cautions": flagged.count(name),
                }
            )
    return table("feature", "All features", records, ids)


def _fit_table(data: ReportData) -> Markup:
    measures = dict.fromkeys(name for model in data.models for name in model.fit)
    records = [
        {
            "Model": model.name or None,
            "Type": model.kind,
            "Target": target,
            "Engine": model.engine,
            "Rows": model.n_rows,
            "Features": len(model.features),
            **{name: model.fit[name][place] if name in model.fit else np.nan for name in measures},
        }
        for model in data.models
        for place, target in enumerate(target_entries(data.info))
    ]
    return table("model", "Fit on these rows", records)
