"""Overview: the heatmap, network and importance of the most important features, and a table of all."""

from typing import Any

import numpy as np
from markupsafe import Markup

from interplay.report import hotspots
from interplay.report.blocks import Section, html
from interplay.report.data import MOST_CURVES, ReportData
from interplay.report.figures import MOST_FEATURES, PAGE_WIDTH, for_target, importance_picture, picture
from interplay.report.tables import table, target_entries
from interplay.results.vivi import Vivi

_MOST_EDGES = 30


def section(data: ReportData) -> Section:
    advice = (
        "Click a feature or a pair to go to its panel. To read a figure's values, point at it, or reach it with "
        "Tab and press the arrow keys."
    )
    blocks = [html.paragraph(advice, "screen")]
    if len(data.features) > 1:
        vivi = data.vivi.select(data.ranked[:MOST_FEATURES]).reorder()
        blocks += [_heatmap_and_network(data, vivi, target) for target in range(len(vivi.info.targets))]
    kinds = {"Permutation": data.importance, "Shapley": data.shapley_importance}
    caption = "Permutation shuffles one feature at a time. Shapley values share out each prediction."
    blocks += [html.gallery([importance_picture(kinds, data.links.feature, caption)]), _feature_table(data)]
    return Section("Overview", blocks)


def _heatmap_and_network(data: ReportData, whole: Vivi, target: int) -> Markup:
    vivi, size, cut = whole.sel(whole.info.targets[target]), len(whole.features), ""
    if size < len(data.features):
        cut = f"The {size} most important of {len(data.features)} features. "
    shared: dict[str, Any] = {"figsize": min(PAGE_WIDTH, 5 + 0.1 * size), "max_features": size}
    if whole.info.has_output_axis and (largest := np.nanmax(np.nan_to_num(whole.pair_strength()))) > 0:
        shared["interaction_limits"] = (0, largest)  # one scale for all targets
    heatmap = picture(
        vivi.heatmap(annotate=False, **shared),
        for_target("Heatmap", whole.info, target),
        lambda ax, _: hotspots.over_heatmap(ax, vivi, data.links),
        f"{cut}Green on the diagonal is importance. Purple is how strongly two features interact in the model.",
    )
    strengths = np.sort(np.nan_to_num(np.tril(vivi.pair_strength(), -1)), axis=None)[::-1]
    threshold = float(strengths[_MOST_EDGES]) if (strengths > 0).sum() > _MOST_EDGES else None
    network = picture(
        vivi.network(threshold=threshold, **shared),
        for_target("Network", whole.info, target),
        lambda ax, _: hotspots.over_network(ax, vivi, data.links),
        f"{cut}Larger nodes matter more, and thicker edges interact more.",
    )
    return html.gallery([heatmap, network])


def _why_no_curve(data: ReportData, name: str, rank: int) -> str:
    if not data.privacy.is_used(name):
        return "the model drops it"
    if data.privacy.is_identifier(name):
        return "an identifier"
    return f"past the first {MOST_CURVES}" if rank > MOST_CURVES else "too few rows or values to show"


def _feature_table(data: ReportData) -> Markup:
    importance, influence, links = data.importance, data.shapley_importance, data.links
    values, errors = map(importance.info.by_output, (importance.values, importance.std_error))
    ranks = None if importance.rank_range is None else importance.rank_texts()
    flagged = [check.feature for check in data.models[0].flags]
    records, ids = [], []
    for rank, j in enumerate(importance.ranking(), 1):
        name = importance.features[j]
        sizes = np.atleast_1d(
            influence[name] if name in influence.features else np.full(len(data.info.targets), np.nan)
        )
        reason = "" if links.has_panel(name) else _why_no_curve(data, name, rank)
        for place, target in enumerate(target_entries(data.info)):
            own = place if importance.info.has_output_axis else 0
            ids.append("" if place or not reason else links.feature_id(name))
            records.append(
                {
                    "Rank": rank,
                    "Ranks among the refits": ranks and ranks[j],
                    "Feature": links.feature(name).text if reason else links.feature(name),
                    "Target": target,
                    f"Importance: {importance.label}": values[j, own],
                    "Standard error": errors[j, own],
                    f"Mean |Shapley value|: {influence.info.output_name}": sizes[place],
                    "Cautions": flagged.count(name),
                    "Why it has no curve": reason if len(data.curve_features) < len(data.ranked) else None,
                }
            )
    return table("feature", "All features", records, ids)
