"""Pairs: a table of the pairs that interact, the pairs matrix, the zen plot, and a surface for their pairs."""

from itertools import product

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from interplay.plots.effects.zen import zen_steps
from interplay.report import hotspots
from interplay.report.blocks import RecordEntry, Section, html
from interplay.report.data import ReportData
from interplay.report.figures import IN_PANEL, picture
from interplay.report.links import Name
from interplay.report.tables import table, target_entries
from interplay.results.surfaces import Pairs, Surfaces, Zen
from interplay.wording import number

_MOST_LEVELS = 12


def section(data: ReportData) -> Section | None:
    if len(data.first.features) < 2:
        return None
    pictures, record, surfaces = [], [], []
    if len(data.matrix_features) > 1:
        matrix = data.first.pairs(data.matrix_features, n_curves=20, target=data.target)
        pictures.append(_matrix_picture(data, matrix))
        record.append(RecordEntry("Pairs matrix", matrix.info))
        surfaces.append(matrix.surfaces)
    if data.zen_paths:
        zen = data.first.zen(data.zen_paths, target=data.target)
        pictures.append(_zen_picture(data, zen))
        record.append(RecordEntry("Zen plot", zen.info))
        surfaces.append(zen.surfaces)
    screened = "" if data.interactions.info.exact else ", or was screened out as weak"
    introduction = html.paragraph(
        "Friedman's H is the standard deviation of what two features do together beyond their own curves. "
        "Dependence between them in the data inflates it. "
        f"A pair that is not in the table has an H of 0{screened}."
    )
    blocks = [introduction, _table(data), html.gallery(pictures)]
    if surfaces:
        blocks.append(_panel(data, surfaces))
    return Section("Pairs", blocks, record)


def _table(data: ReportData) -> Markup:
    found, links, records, ids = data.interactions, data.links, [], []
    values, lower, upper = map(found.info.by_output, (found.values, found.lower, found.upper))
    strength = np.triu(np.nan_to_num(values).max(axis=2), 1)
    for j, k in sorted(np.argwhere(strength > 0).tolist(), key=lambda pair: -strength[*pair]):
        pair = found.features[j], found.features[k]
        href = links.pair(*pair).href if links.has_panel(*pair) else ""
        for place, target in enumerate(target_entries(found.info)):
            ids.append("" if place or href else links.pair_id(*pair))
            records.append(
                {
                    "First": Name(pair[0], href),
                    "Second": Name(pair[1], href),
                    "Target": target,
                    found.label: values[j, k, place],
                    "95% lower": None if found.info.exact else lower[j, k, place],
                    "95% upper": None if found.info.exact else upper[j, k, place],
                    "Dependence in the data": round(found.association[j, k], 2),
                }
            )
    if_empty = "No pair interacts, so there is no zen plot."
    return table("interaction", "Pairs that interact", records, ids, if_empty)


def _matrix_picture(data: ReportData, pairs: Pairs) -> Markup:
    cells = list(product(enumerate(data.info.labels), enumerate(pairs.features), enumerate(pairs.features)))

    def hotspots_of(ax: Axes, place: int) -> list[hotspots.Hotspot]:
        (target, label), (row, y), (column, x) = cells[place]
        if row == column:
            curve, href = pairs.curves[x], data.links.feature(x).href
            return [hotspots.along_curves(ax, curve.axis, {label: curve.means[0, :, target]}, href)]
        link = data.links.pair(x, y)
        if row < column:
            return [hotspots.over_surface(ax, pairs.surfaces[x, y], target, label, link.href)]
        return [hotspots.over_panel(ax, link)]

    caption = f"The {len(pairs.features)} most important features, alone and in pairs."
    return picture(pairs.plot(max_levels=_MOST_LEVELS), "Pairs matrix", hotspots_of, caption)


def _zen_picture(data: ReportData, zen: Zen) -> Markup:
    steps = list(product(enumerate(data.info.labels), zen_steps(zen.paths)[0].values()))

    def hotspots_of(ax: Axes, place: int) -> list[hotspots.Hotspot]:
        (target, label), pair = steps[place]
        return [hotspots.over_surface(ax, zen.surfaces[pair], target, label, data.links.pair(*pair).href)]

    caption = "The strongest pairs, on one colour scale."
    return picture(zen.plot(max_levels=_MOST_LEVELS), "Zen plot", hotspots_of, caption)


def _panel(data: ReportData, results: list[Surfaces]) -> Markup:
    def surface(pair: tuple[str, str], surfaces: Surfaces) -> Markup:
        strength = ", ".join(filter(None, map(number, np.atleast_1d(data.interactions[pair]))))
        return picture(
            surfaces.plot(pair, **IN_PANEL),
            data.links.pair(*pair).text,
            lambda ax, target: [hotspots.over_surface(ax, surfaces[pair], target, data.info.labels[target])],
            f"{data.interactions.label}: {strength or 'not computed'}",
            data.links.pair_id(*pair),
        )

    distinct = {frozenset(pair): (pair, surfaces) for surfaces in results for pair in surfaces}
    ranked = sorted(distinct.values(), key=lambda one: -np.nan_to_num(data.links.strength(*one[0])))
    guide = html.paragraph(
        "The mean prediction when every row is given both values. Each has its own colour scale."
    )
    gallery = html.gallery([surface(pair, surfaces) for pair, surfaces in ranked])
    return html.panel("Each of these pairs, strongest interaction first", [guide, gallery])
