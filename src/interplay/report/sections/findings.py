"""Findings: what the results say, in plain words."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from interplay.report.blocks import RecordEntry, Section, Words, html
from interplay.report.data import ReportData
from interplay.report.links import Name
from interplay.results.strengths import Strengths
from interplay.results.vivi import STRONG_ASSOCIATION
from interplay.wording import number, percent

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


def section(data: ReportData, others: Iterable[Section], notes: Sequence[str]) -> Section:
    found: dict[str, Words] = {"What matters": _importance(data)}
    record = [
        RecordEntry("Importance", data.importance.info, f"shuffles, on {data.importance.rows}"),
        RecordEntry("Interactions (H)", data.interactions.info),
    ]
    if len(data.first.features) > 1:
        total = data.first.total_interaction(target=data.target)
        found |= {"What acts together": _interactions(data), "How additive": _additivity(total)}
        record.append(RecordEntry("Additivity", total.info))
    for other in others:
        found |= other.findings
    if cautions := list(_cautions(data)):
        found["Cautions"] = html.cautions(cautions)
    else:
        found["Cautions"] = ["None of the ", Name("checks", "#diagnostics"), " raised a caution."]
    blocks = [
        html.notices([*notes, *_notices(data)]),
        html.definitions(found),
        html.paragraph("These findings describe the model, not causes in the world.", "quiet"),
    ]
    return Section("Findings", blocks, record)


def _notices(data: ReportData) -> Iterator[Words]:
    yield from data.notices
    if name := data.models[0].name:
        yield ["The report describes ", Name(name), ", except where it names another model."]
    if not data.has_response:
        reason = (
            "No response was given"
            if data.task.name not in ("anomaly", "clusters")
            else "The model has no response"
        )
        yield f"{reason}, so nothing here says how well the model fits."


def _cautions(data: ReportData) -> Iterator[Words]:
    for model in data.models:
        flags = model.diagnostics.flags
        for kind, opening in _CAUTIONS.items():
            if flagged := dict.fromkeys(check.feature for check in flags if check.kind == kind):
                prefix: Words = [Name(model.name), ": "] if model.name else []
                yield [*prefix, opening, *_listed([[data.links.feature(name)] for name in flagged], 5), "."]
    if data.privacy.identifiers:
        yield [
            "Most rows have a level of their own in ",
            *_listed([[data.links.feature(name)] for name in data.privacy.identifiers], 5),
            ". A model can memorise such an identifier. Its values are left out of this report.",
        ]


def _listed(items: Sequence[Words], most: int = _N_NAMED) -> Words:
    shown = list(items[:most])
    if len(items) > most:
        shown.append([f"{len(items) - most:,} more"])
    words = list(shown[0])
    for place, item in enumerate(shown[1:], 2):
        words += [" and " if place == len(shown) else ", ", *item]
    return words


def _importance(data: ReportData) -> Words:
    importance = data.importance
    values = importance.by_target.values.mean(axis=1)
    top = [j for j in importance.ranking()[:_N_NAMED] if values[j] > 0]
    if not top:
        return f"No feature matters: shuffling gives no {importance.label}."
    mean = ", averaged over the targets," if importance.info.has_output_axis else ""
    return [
        "The model relies most on ",
        *_listed([[data.links.feature(importance.features[j]), f" ({number(values[j])})"] for j in top]),
        f". In brackets is the {importance.label}{mean} when the feature is shuffled.",
    ]


def _interactions(data: ReportData) -> Words:
    found = data.interactions
    sure = np.where(found.uncertain, 0, np.nan_to_num(found.values))
    strength = np.triu(found.info.by_output(sure).max(axis=2), 1)
    top = sorted(np.argwhere(strength > 0).tolist(), key=lambda pair: -strength[*pair])[:_N_NAMED]
    if not top:
        return "No two features interact." if found.info.exact else "No interaction was told apart from 0."
    named: list[Words] = [
        [data.links.pair(found.features[j], found.features[k]), f" ({number(strength[j, k])})"]
        for j, k in top
    ]
    is_inflated = any(found.association[j, k] >= STRONG_ASSOCIATION for j, k in top)
    return [
        "The strongest interactions are " if len(top) > 1 else "The one interaction is ",
        *_listed(named),
        f". In brackets is Friedman's H, on the scale of the {found.info.output_name}",
        ", at its largest over the targets." if found.info.has_output_axis else ".",
        " Some of these features depend on each other, which inflates H." if is_inflated else "",
    ]


def _additivity(total: Strengths) -> str:
    shares = np.nan_to_num(np.atleast_1d(total.share))
    if shares.max() < _NEARLY_ADDITIVE:
        verdict = "The model is nearly additive, so one curve per feature describes it well."
    elif shares.max() < _FAR_FROM_ADDITIVE:
        verdict = "The model is mostly additive."
    else:
        verdict = "The model is far from additive, so read each curve together with the pairs."
    span = " to ".join(dict.fromkeys(percent(max(0, 1 - share)) for share in (shares.max(), shares.min())))
    return (
        f"{verdict} The features' own curves account for {span} of the variance in {total.info.output_name}."
    )
