"""What the results say, in plain words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from interplay.report.links import Links, Name
from interplay.results.contrasts import Contrasts
from interplay.results.dossier import Dossier
from interplay.results.vivi import STRONG_ASSOCIATION
from interplay.wording import counted, number, percent

_N_NAMED = 3
_NEARLY_ADDITIVE = 0.05
_FAR_FROM_ADDITIVE = 0.25
_CAUTIONS = {
    "monotonicity": "The declared direction is broken by ",
    "extrapolation": "Partial dependence rests partly on rows unlike any in the data for ",
    "pd_vs_ale": "Partial dependence and ALE disagree for ",
    "cliff": "The prediction jumps at a cliff in ",
    "thin_levels": "Some levels have too few rows to trust in ",
}

Sentence = list[str | Name]


class Finding(NamedTuple):
    heading: str
    words: Sentence


def findings(dossier: Dossier, links: Links) -> list[Finding]:
    found = [Finding("What matters", _importance(dossier, links))]
    if dossier.total is not None:
        found += [
            Finding("What acts together", _interactions(dossier, links)),
            Finding("How additive", _additivity(dossier)),
        ]
    if dossier.segments:
        found.append(Finding("Segments", _contrast(dossier.segments.contrasts, links)))
    if dossier.rivals:
        found.append(Finding("Models", _contrast(dossier.rivals.contrasts, links)))
    return found


def cautions(dossier: Dossier, links: Links) -> Iterator[Sentence]:
    for model in dossier.models:
        flags = model.diagnostics.flags
        for kind, opening in _CAUTIONS.items():
            if flagged := dict.fromkeys(check.feature for check in flags if check.kind == kind):
                prefix: Sentence = [Name(model.name), ": "] if model.name else []
                yield [*prefix, opening, *_listed([[links.feature(name)] for name in flagged], 5), "."]
    if dossier.identifiers:
        named = _listed([[links.feature(name)] for name in dossier.identifiers], 5)
        yield [
            "Most rows have a level of their own in ",
            *named,
            ". A model can memorise such an identifier. Its values are left out of this report.",
        ]


def _listed(items: Sequence[Sentence], most: int = _N_NAMED) -> Sentence:
    shown = list(items[:most])
    if len(items) > most:
        shown.append([f"{len(items) - most:,} more"])
    words: Sentence = []
    for place, item in enumerate(shown):
        words += ["" if not place else " and " if place == len(shown) - 1 else ", ", *item]
    return words


def _importance(dossier: Dossier, links: Links) -> Sentence:
    importance = dossier.importance
    values = importance.info.by_output(importance.values).mean(axis=1)
    top = [j for j in importance.ranking()[:_N_NAMED] if values[j] > 0]
    if not top:
        return [f"No feature matters: shuffling gives no {importance.label}."]
    named = _listed([[links.feature(importance.features[j]), f" ({number(values[j])})"] for j in top])
    mean = ", averaged over the targets," * importance.info.has_output_axis
    return [
        "The model relies most on ",
        *named,
        f". In brackets is the {importance.label}{mean} when the feature is shuffled.",
    ]


def _interactions(dossier: Dossier, links: Links) -> Sentence:
    found = dossier.interactions
    sure = np.where(found.uncertain, 0, np.nan_to_num(found.values))
    strength = np.triu(found.info.by_output(sure).max(axis=2), 1)
    order = np.argsort(-strength, axis=None, kind="stable")[:_N_NAMED]
    top = [
        (j, k) for j, k in zip(*np.unravel_index(order, strength.shape), strict=True) if strength[j, k] > 0
    ]
    if not top:
        return ["No two features interact." if found.info.exact else "No interaction was told apart from 0."]
    named: list[Sentence] = [
        [links.pair(found.features[j], found.features[k]), f" ({number(strength[j, k])})"] for j, k in top
    ]
    is_inflated = any(found.association[pair] >= STRONG_ASSOCIATION for pair in top)
    return [
        "The strongest interactions are " if len(top) > 1 else "The one interaction is ",
        *_listed(named),
        f". In brackets is Friedman's H, on the scale of the {found.info.output_name}",
        ", at its largest over the targets." if found.info.has_output_axis else ".",
        " Some of these features depend on each other, which inflates H." * is_inflated,
    ]


def _additivity(dossier: Dossier) -> Sentence:
    assert dossier.total is not None
    shares = np.nan_to_num(np.atleast_1d(dossier.total.share))
    verdict = (
        "The model is nearly additive, so one curve per feature describes it well."
        if shares.max() < _NEARLY_ADDITIVE
        else "The model is mostly additive."
        if shares.max() < _FAR_FROM_ADDITIVE
        else "The model is far from additive, so read each curve together with the pairs."
    )
    span = " to ".join(dict.fromkeys(percent(max(0, 1 - share)) for share in (shares.max(), shares.min())))
    return [
        f"{verdict} The features' own curves account for {span} of the variance in "
        f"{dossier.total.info.output_name}."
    ]


def _contrast(contrasts: Contrasts, links: Links) -> Sentence:
    row = contrasts.rows[0]
    if row.lower == 0:
        return ["No feature's curve was found to differ in shape."]
    n_sure = len({one.feature for one in contrasts.rows if one.lower > 0})
    return [
        f"Curves differ in shape for {counted(n_sure, 'feature')}, most clearly for ",
        links.feature(row.feature),
        f": {contrasts.by} ",
        Name(contrasts.label(row)),
        f" departs from {row.reference} by {number(row.size)} in {contrasts.info.output_name} "
        f"(95% interval {number(row.lower)} to {number(row.upper)}).",
    ]
