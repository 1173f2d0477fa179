"""The report's figures: the library's own plots, each with a caption and its spots."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count, product
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from interplay.plots.core import captions
from interplay.plots.core.panels import feature_axes_of
from interplay.plots.core.text import POINTS_PER_INCH
from interplay.plots.effects.zen import zen_steps
from interplay.plots.importance import plot_importance
from interplay.report import spots, svg
from interplay.report.links import Links, Name
from interplay.report.spots import Spot
from interplay.results.curves import Curves
from interplay.results.dossier import Dossier, ModelStudy, SegmentStudy
from interplay.results.importance import Importance
from interplay.results.shapley import Shapley
from interplay.results.surfaces import Pairs, Surfaces, Zen
from interplay.wording import number

_MOST_IN_MATRIX = 20
_MOST_EDGES = 30
_MOST_LEVELS = 25

SpotsOf = Callable[[Axes, int], Iterable[Spot]]


@dataclass(frozen=True)
class Picture:
    """Sizes are in points."""

    title: str
    caption: str
    width: float
    height: float
    contents: Markup
    spots: list[Spot]


class Figures:
    """Use within `svg.drawing()`."""

    def __init__(self, dossier: Dossier, links: Links) -> None:
        self._dossier, self._links, self._numbers = dossier, links, count()
        self._labels = dossier.info.labels
        self._vivi = dossier.vivi
        self._cut = ""
        if len(self._vivi.features) > _MOST_IN_MATRIX:
            self._cut = f"The {_MOST_IN_MATRIX} strongest of {len(self._vivi.features)} features. "
            self._vivi = self._vivi.top(_MOST_IN_MATRIX)

    def _picture(self, drawn: Any, title: str, caption: str, spots_of: SpotsOf) -> Picture:
        """`spots_of` gets each panel with its number."""
        figure = drawn.figure
        contents = svg.contents(figure, f"figure {next(self._numbers)}")
        panels = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
        rulers = [ruler for ax in panels for ruler in feature_axes_of(ax) or ()]
        hidden = [ruler for ruler in rulers if ruler.n_hidden]
        words = captions.join(
            caption, *(f"{r.name}: only the {len(r.levels)} commonest levels." for r in hidden)
        )
        found = [spot for place, ax in enumerate(panels) for spot in spots_of(ax, place)]
        width, height = (figure.get_size_inches() * POINTS_PER_INCH).round(1).tolist()
        return Picture(title, words, width, height, contents, found)

    def importance(self, results: Mapping[str, Importance]) -> Picture:
        # Labelled by target alone, so that a class keeps its colour on every scale.
        results = {
            title: replace(one, info=replace(one.info, labels=tuple(map(str, one.info.targets))))
            if one.info.has_output_axis
            else one
            for title, one in results.items()
        }
        listed = list(results.values())
        names = list(dict.fromkeys(one.features[j] for one in listed for j in one.ranking()))[
            :_MOST_IN_MATRIX
        ]

        def tip(result: Importance, name: str) -> Name:
            values = (
                ", ".join(map(number, np.atleast_1d(result[name])))
                if name in result.features
                else "not taken"
            )
            return Name(f"{name}\n{result.label}: {values}", self._links.feature(name).href)

        return self._picture(
            plot_importance(results, top=_MOST_IN_MATRIX, style="bars"),
            "Importance",
            "Permutation shuffles one feature at a time. Shapley values share out each prediction."
            if len({result.kind for result in listed}) > 1
            else "",
            lambda ax, place: spots.over_rows(ax, [tip(listed[place], name) for name in names]),
        )

    def heatmap(self) -> Picture:
        return self._picture(
            self._vivi.heatmap(annotate=False),
            "Heatmap",
            f"{self._cut}Green on the diagonal is importance. Purple is how strongly two features interact.",
            lambda ax, target: spots.over_heatmap(ax, self._vivi, target, self._links),
        )

    def network(self) -> Picture:
        strengths = np.sort(np.nan_to_num(np.tril(self._vivi.pair_strength(), -1)), axis=None)[::-1]
        threshold = float(strengths[_MOST_EDGES]) if (strengths > 0).sum() > _MOST_EDGES else None
        return self._picture(
            self._vivi.network(threshold=threshold),
            "Network",
            f"{self._cut}Larger nodes matter more, and thicker edges interact more.",
            lambda ax, target: spots.over_network(ax, self._vivi, target, self._links),
        )

    def pairs_matrix(self, pairs: Pairs) -> Picture:
        cells = list(product(range(len(self._labels)), enumerate(pairs.features), enumerate(pairs.features)))

        def spots_of(ax: Axes, place: int) -> Iterator[Spot]:
            target, (row, y), (column, x) = cells[place]
            if row == column:
                curve, href = pairs.curves[x], self._links.feature(x).href
                yield spots.along_curves(
                    ax, curve.axis, {self._labels[target]: curve.means[0, :, target]}, href
                )
            elif row < column:
                href = self._links.pair(x, y).href
                yield spots.over_surface(ax, pairs.surfaces[x, y], target, self._labels[target], href)
            else:
                yield spots.over_panel(ax, self._links.pair(x, y))

        caption = f"The {len(pairs.features)} most important features, alone and in pairs."
        return self._picture(pairs.plot(max_levels=12), "Pairs matrix", caption, spots_of)

    def zen(self, zen: Zen) -> Picture:
        steps = list(product(range(len(self._labels)), zen_steps(zen.paths)[0].values()))

        def spots_of(ax: Axes, place: int) -> Iterator[Spot]:
            target, pair = steps[place]
            yield spots.over_surface(
                ax, zen.surfaces[pair], target, self._labels[target], self._links.pair(*pair).href
            )

        return self._picture(
            zen.plot(max_levels=12), "Zen plot", "The strongest pairs, on one colour scale.", spots_of
        )

    def surface(self, pair: tuple[str, str], surfaces: Surfaces) -> Picture:
        strength = ", ".join(filter(None, map(number, np.atleast_1d(self._dossier.interactions[pair]))))
        return self._picture(
            surfaces.plot(pair, caption=False, max_levels=_MOST_LEVELS),
            self._links.pair(*pair).text,
            f"{self._dossier.interactions.label}: {strength or 'not computed'}",
            lambda ax, target: [spots.over_surface(ax, surfaces[pair], target, self._labels[target])],
        )

    def feature(self, name: str) -> list[Picture]:
        dossier, options = self._dossier, {"caption": False, "max_levels": _MOST_LEVELS}
        assert dossier.ice is not None
        diagnostics = dossier.models[0].diagnostics
        curve, evidence = dossier.ice[name], diagnostics.evidence[name]

        def checked(ax: Axes, target: int) -> Iterator[Spot]:
            series = {"PD": evidence.dependence.means[0, :, target], "ALE": evidence.ale.means[0, :, target]}
            yield spots.along_curves(
                ax, evidence.ale.axis, series | {"% of rows unlike the data": (100 * evidence.unlike).round()}
            )

        pictures = [
            self._picture(
                dossier.ice.plot(name, color="none", **options),
                "Partial dependence and ICE",
                "",
                lambda ax, target: [
                    spots.along_curves(ax, curve.axis, {self._labels[target]: curve.means[0, :, target]})
                ],
            ),
            self._picture(diagnostics.plot(name, **options), "ALE against partial dependence", "", checked),
            self._picture(
                dossier.shapley.dependence(name, **options),
                "Influence sensitivity",
                "",
                lambda ax, target: spots.along_trends(
                    ax, name, target, {"mean influence": (dossier.shapley, None)}
                ),
            ),
        ]
        if dossier.calibration:
            part = dossier.calibration[name]

            def fitted(ax: Axes, target: int) -> Iterator[Spot]:
                series = {"observed": part.observed[:, target], "predicted": part.predicted[:, target]}
                yield spots.along_curves(ax, part.axis, series | {"% of rows": 100 * part.shares})

            drawn = dossier.calibration.plot(name, **options)
            pictures.append(self._picture(drawn, "Observed against predicted", "", fitted))
        return pictures

    def segments(self, study: SegmentStudy, name: str) -> list[Picture]:
        shapley, curve, labels = self._dossier.shapley, study.curves[name], np.asarray(study.labels)
        groups = {str(label): (shapley, labels == label) for label in study.curves.segments}
        return [
            self._picture(
                study.curves.plot(name, caption=False, max_levels=_MOST_LEVELS),
                "Partial dependence",
                "",
                lambda ax, target: [
                    spots.along_curves(
                        ax, curve.axis, dict(zip(groups, curve.means[..., target], strict=True))
                    )
                ],
            ),
            self._influence(
                shapley.dependence(name, by=study.labels, caption=False, max_levels=_MOST_LEVELS),
                name,
                groups,
            ),
        ]

    def rivals(self, study: ModelStudy, name: str) -> list[Picture]:
        taken: dict[str, Curves] = {model: curves for model, curves in study.curves.items() if name in curves}
        axis = min((curves[name].axis for curves in taken.values()), key=lambda axis: axis.n_slots)

        def spots_of(ax: Axes, target: int) -> Iterator[Spot]:
            yield spots.along_curves(
                ax, axis, {model: one[name].means[0, :, target] for model, one in taken.items()}
            )

        options = {"caption": False, "max_levels": _MOST_LEVELS}
        pictures = [self._picture(study.curves.plot(name, **options), "Partial dependence", "", spots_of)]
        if study.shapley:
            groups = {model: (study.shapley[model], None) for model in taken}
            pictures.append(self._influence(study.shapley.dependence(name, **options), name, groups))
        return pictures

    def _influence(self, drawn: Any, name: str, groups: Mapping[str, tuple[Shapley, Any]]) -> Picture:
        return self._picture(
            drawn,
            "Influence sensitivity",
            "",
            lambda ax, target: spots.along_trends(ax, name, target, groups),
        )
