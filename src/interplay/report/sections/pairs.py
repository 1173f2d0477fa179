"""Pairs: a table of the pairs that interact, the pairs matrix, the zen plot, and a surface for their pairs."""

from itertools import product

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from interplay.plots.effects.zen import zen_steps
from interplay.report import hotspots
from interplay.report.blocks import RecordEntry, Section, html
from interplay.report.charts import surface_chart
from interplay.report.data import ReportData
from interplay.report.figures import PAGE_WIDTH, for_target, picture
from interplay.report.links import Name
from interplay.report.tables import table, target_entries
from interplay.results.surfaces import Pairs, Surfaces, Zen
from interplay.wording import number

_MOST_PRINTED = 40


def section(data: ReportData) -> Section | None:
    if len(data.features) < 2:
        return None
    pictures, record, surfaces, targets = [], [], [], range(len(data.info.targets))
    if len(data.matrix_features) > 1:
        matrix = data.matrix()
        pictures += [_matrix_picture(data, matrix, target) for target in targets]
        record.append(RecordEntry("Pairs matrix", matrix.info))
        surfaces.append(matrix.surfaces)
    if data.zen_paths:
        zen = data.zen()
        pictures += [_zen_picture(data, zen, target) for target in targets]
        record.append(RecordEntry("Zen plot", zen.info))
        surfaces.append(zen.surfaces)
    screened = "" if data.interactions.info.exact else ", or was screened out as weak"
    introduction = html.paragraph(
        "Friedman's H is the standard deviation of what two features do together in the model, beyond their own "
        "curves. A model also learns interactions from noise, and dependence between two features inflates H. "
        f"A pair that is not in the table has an H of 0{screened}."
    )
    blocks = [introduction, _table(data), html.gallery(pictures)]
    return Section("Pairs", [*blocks, *_surfaces(data, surfaces)], record)


def _table(data: ReportData) -> Markup:
    found, links, records, ids = data.interactions, data.links, [], []
    values, lower, upper = map(found.info.by_output, (found.values, found.lower, found.upper))
    strength = np.triu(np.nan_to_num(values).max(axis=2), 1)
    tested, has_intervals = data.models[0].tested_pairs, found.info.n_refits or not found.info.exact
    verdicts = {frozenset(pair): "not confirmed" for pair in (tested.pairs if tested else ())}
    verdicts |= {frozenset(pair): "confirmed" for pair in (tested.selected if tested else ())}
    for j, k in sorted(np.argwhere(strength > 0).tolist(), key=lambda pair: -strength[*pair]):
        pair = found.features[j], found.features[k]
        href = links.pair(*pair).href if links.has_panel(*pair) else ""
        first, second = (Name(name, href) if href else name for name in map(found.info.naming.name, pair))
        for place, target in enumerate(target_entries(found.info)):
            ids.append("" if place or href else links.pair_id(*pair))
            records.append(
                {
                    "First": first,
                    "Second": second,
                    "Target": target,
                    found.label: values[j, k, place],
                    "95% lower": lower[j, k, place] if has_intervals else None,
                    "95% upper": upper[j, k, place] if has_intervals else None,
                    "Dependence in the data": round(found.association[j, k], 2),
                    "On held-out rows": tested and verdicts.get(frozenset(pair), "not tested"),
                }
            )
    if_empty = "No pair interacts, so there is no zen plot."
    return table("interaction", "Pairs that interact in the model", records, ids, if_empty, _MOST_PRINTED)


def _matrix_picture(data: ReportData, whole: Pairs, target: int) -> Markup:
    pairs = whole.sel(whole.info.targets[target])
    cells, info = list(product(enumerate(pairs.features), repeat=2)), pairs.curves.info

    def hotspots_of(ax: Axes, place: int) -> list[hotspots.Hotspot]:
        (row, y), (column, x) = cells[place]
        if row == column:
            return [hotspots.along_curve(ax, pairs.curves[x], info, data.links.feature(x).href)]
        link = data.links.pair(x, y)
        if row < column:
            return [hotspots.over_surface(ax, pairs.surfaces[x, y], info, link.href)]
        return [hotspots.over_panel(ax, link)]

    least = data.privacy.least
    caption = (
        f"The {len(pairs.features)} most important features: alone on the diagonal, in pairs above it, and below "
        f"it a point for each {'row' if least == 1 else f'{least} similar rows'}."
    )
    drawn = pairs.plot(caption=False, figsize=PAGE_WIDTH)
    return picture(drawn, for_target("Pairs matrix", whole.info, target), hotspots_of, caption)


def _zen_picture(data: ReportData, whole: Zen, target: int) -> Markup:
    zen = whole.sel(whole.info.targets[target])
    steps = list(zen_steps(zen.paths)[0].values())

    def hotspots_of(ax: Axes, place: int) -> list[hotspots.Hotspot]:
        pair = steps[place]
        return [hotspots.over_surface(ax, zen.surfaces[pair], zen.info, data.links.pair(*pair).href)]

    first = ", confirmed ones first" if data.models[0].tested_pairs else ""
    caption = (
        f"The model's strongest pairs{first}, on one colour scale. A grey tile has too few rows to show."
    )
    drawn = zen.plot(distribution=False, figsize=PAGE_WIDTH)
    return picture(drawn, for_target("Zen plot", whole.info, target), hotspots_of, caption)


def _surfaces(data: ReportData, results: list[Surfaces]) -> list[Markup]:
    distinct = {frozenset(pair): (pair, surfaces) for surfaces in results for pair in surfaces}
    charts = []
    for pair, surfaces in sorted(
        distinct.values(), key=lambda one: -np.nan_to_num(data.links.strength(*one[0]))
    ):
        for target, strength in enumerate(np.atleast_1d(data.interactions[pair])):
            title = for_target(data.links.pair(*pair).text, data.info, target)
            caption = f"{data.interactions.label}: {number(strength) or 'not computed'}"
            anchor = "" if target else data.links.pair_id(*pair)
            charts.append(surface_chart(title, surfaces[pair], surfaces.info, target, caption, anchor))
    guide = html.paragraph(
        "The mean prediction when every row is given both values. Each has its own colour scale. "
        "A blank tile has too few rows to show."
    )
    heading = html.heading("Each of these pairs, strongest interaction first")
    return [heading, guide, html.charts(charts)] if charts else []
