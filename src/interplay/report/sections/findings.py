"""Findings: what the results say, in plain words."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from interplay.report.blocks import RecordEntry, Section, Words, html
from interplay.report.data import ReportData
from interplay.report.facts import FDR, shared_flags
from interplay.report.links import Name
from interplay.report.shapes import shape_in_words
from interplay.results.vivi import STRONG_ASSOCIATION
from interplay.wording import counted, number, percent

_N_NAMED = 5
_LEAST_OF_TOP = 0.05  # the importance that is worth naming, as a share of the largest
_NEARLY_ADDITIVE = 0.05
_FAR_FROM_ADDITIVE = 0.25
_CAUTIONS = {
    "monotonicity": "The declared direction is broken by ",
    "extrapolation": "Partial dependence rests partly on rows unlike any in the data for ",
    "pd_vs_ale": "Partial dependence and ALE disagree for ",
    "cliff": "The prediction jumps at a cliff in ",
    "thin_levels": "Some levels have too few rows to trust in ",
}
_PASSED = {
    "extrapolation": "Partial dependence stays close to the data for",
    "pd_vs_ale": "Partial dependence and ALE agree for",
    "cliff": "The curve is free of cliffs for",
    "thin_levels": "Every level has enough rows for",
}


def section(data: ReportData, others: Iterable[Section], notes: Sequence[str]) -> Section:
    leading = _leading(data)
    found: dict[str, Words] = {"What matters": _importance(data, leading)}
    if effects := list(_effects(data, leading)):
        found["How they act"] = html.items(effects)
    record = [
        RecordEntry("Importance", data.importance.info, f"shuffles, on {data.importance.rows}"),
        RecordEntry("Interactions (H)", data.interactions.info),
    ]
    if len(data.features) > 1:
        found |= {"What acts together": _interactions(data), "How additive": _additivity(data)}
        record.append(RecordEntry("Additivity", data.total_interaction.info))
        if tested := data.models[0].tested_pairs:
            record.append(RecordEntry("Test of pairs", tested.info))
    for other in others:
        found |= other.findings
    if cautions := list(_cautions(data)):
        found["Cautions"] = html.cautions(cautions)
    else:
        found["Cautions"] = ["None of the ", Name("checks", "#diagnostics"), " raised a caution."]
    if passed := list(_passed(data)):
        found["Checked and passed"] = html.items(passed)
    blocks = [
        html.notices([*notes, *_notices(data)]),
        html.definitions(found),
        html.paragraph(
            f"These findings describe the model, not causes in the world. {data.privacy.statement()}", "quiet"
        ),
    ]
    return Section("Findings", blocks, record)


def _notices(data: ReportData) -> Iterator[Words]:
    yield from data.notices
    if name := data.models[0].name:
        yield ["The report describes ", Name(name), ", except where it names another model."]
    if n_refits := data.info.n_refits:
        yield (
            f"Importance, interactions and curves are means over {n_refits} refits, each on the rows that it did not "
            "see. Their bands are 95% intervals for the mean over fresh training sets."
        )
    if not data.models[0].has_response:
        reason = "No response was given" if data.task.is_supervised else "The model has no response"
        yield f"{reason}, so nothing here says how well the model fits."


def _cautions(data: ReportData) -> Iterator[Words]:
    groups: dict[tuple[str, str], dict[Name, None]] = {}
    for check, models in shared_flags(data.models):
        owners = "" if len(models) == len(data.models) else ", ".join(model.name for model in models)
        link = data.links.feature(check.feature, models[0] is data.models[0])
        groups.setdefault((owners, check.kind), {})[link] = None
    for (owners, kind), links in groups.items():
        prefix: Words = [Name(owners), ": "] if owners else []
        yield [*prefix, _CAUTIONS[kind], *_listed([[link] for link in links]), "."]
    if identifiers := list(filter(data.privacy.is_identifier, data.ranked)):
        yield [
            "Most rows have a level of their own in ",
            *_listed([[data.links.feature(name)] for name in identifiers]),
            ". A model can memorise such an identifier. Its values are left out of this report.",
        ]


def _passed(data: ReportData) -> Iterator[Words]:
    for model in data.models:
        for check in model.checks:
            if check.kind == "monotonicity" and check.is_measured and not check.flagged:
                verb = "falls" if model.directions[check.feature] > 0 else "rises"
                prefix: Words = [Name(model.name), ": "] if model.name else []
                link = data.links.feature(check.feature, model is data.models[0])
                yield [
                    *prefix,
                    f"As declared, the prediction never {verb} as ",
                    link,
                    " grows, in any row checked.",
                ]
    for kind, opening in _PASSED.items():
        checks = [check for check in data.models[0].checks if check.kind == kind and check.is_measured]
        checked = {check.feature for check in checks}
        if n_passed := len(checked - {check.feature for check in checks if check.flagged}):
            yield f"{opening} {n_passed} of the {counted(len(checked), 'feature')} checked."


def _listed(items: Sequence[Words], most: int = _N_NAMED) -> Words:
    shown = list(items[:most])
    if len(items) > most:
        shown.append([f"{len(items) - most:,} more"])
    words = list(shown[0])
    for place, item in enumerate(shown[1:], 2):
        words += [" and " if place == len(shown) else ", ", *item]
    return words


def _leading(data: ReportData) -> list[str]:
    """The features worth naming: those that stand clear of our own sampling, and of what noise alone scores."""
    importance = data.importance
    values, lower = (
        importance.info.by_output(one).mean(axis=1) for one in (importance.values, importance.lower)
    )
    least = max(_LEAST_OF_TOP * values.max(), -2 * values.min())
    clear = [j for j in importance.ranking() if values[j] > least and not lower[j] <= 0]
    return [] if data.models[0].lacks_signal else [importance.features[j] for j in clear[:_N_NAMED]]


def _importance(data: ReportData, leading: Sequence[str]) -> Words:
    importance, model = data.importance, data.models[0]
    if model.lacks_signal:
        return (
            "These rows do not show that the predictions follow the response, so no feature is named. "
            "What the model has learned, as drawn below, may be noise."
        )
    if not leading:
        return f"No feature stands out: shuffling gives no clear {importance.label}."
    mean = ", averaged over the targets," if importance.info.has_output_axis else ""
    return [
        "The model relies most on ",
        *_listed([[data.links.feature(name), f" ({number(np.mean(importance[name]))})"] for name in leading]),
        f". In brackets is the {importance.label}{mean} when the feature is shuffled.",
        " On its training rows, as here, noise that it has learned looks important too."
        * (model.rows == "training"),
    ]


def _effects(data: ReportData, leading: Sequence[str]) -> Iterator[Words]:
    """For each feature, what its curve does. Of several targets, that of the one which moves most."""
    for name in leading:
        if (curves := data.curves) is not None and name in curves:
            means, info = curves[name].means[0], curves.info
            target = int(np.nan_to_num(np.fmax.reduce(means) - np.fmin.reduce(means)).argmax())
            shape = shape_in_words(curves[name].axis, means[:, target], info.naming.units.get(name, ""))
            label = info.labels[target] + "," * data.has_offset
            yield [data.links.feature(name), f": the {label} {shape}."]


def _interactions(data: ReportData) -> Words:
    found, model = data.interactions, data.models[0]
    sure = np.where(found.uncertain, 0, np.nan_to_num(found.values))
    strength = np.triu(found.info.by_output(sure).max(axis=2), 1)
    tested = model.tested_pairs
    if tested and tested.selected:
        named: list[Words] = [[data.links.pair(*pair)] for pair in tested.selected]
        return [
            f"The data confirm {len(named)} of the {counted(len(tested.pairs), 'pair')} tested, whose effects "
            f"do not add up in {tested.scale}: ",
            *_listed(named),
            f". {_how_tested(data)}",
        ]
    if not strength.any():
        return (
            "No two features interact in the model."
            if found.info.exact
            else "No interaction was told apart from 0."
        )
    own: Words = ["The model's own ", Name("pairs", "#pairs")]
    if tested:
        return [
            f"No interaction is confirmed. {_how_tested(data)} ",
            *own,
            " may be noise, or too weak to confirm.",
        ]
    if model.lacks_signal:
        return ["No interaction is confirmed, for the same reason. ", *own, " may be noise."]
    if model.has_response:
        reason = "these rows are too few, or the model predicts no mean"
        if model.rows in ("training", "out of bag"):
            reason = "these are the model's training rows"
        return [f"No interaction could be tested, because {reason}. ", *own, " may be noise."]
    top = sorted(np.argwhere(strength > 0).tolist(), key=lambda pair: -strength[*pair])[:3]
    named = [
        [data.links.pair(found.features[j], found.features[k]), f" ({number(strength[j, k])})"]
        for j, k in top
    ]
    is_inflated = any(found.association[j, k] >= STRONG_ASSOCIATION for j, k in top)
    return [
        "Without a response, nothing can confirm an interaction. In the model, Friedman's H is largest for ",
        *_listed(named),
        f", on the scale of the {found.info.output_name}.",
        " Some of these features depend on each other, which inflates H." if is_inflated else "",
    ]


def _how_tested(data: ReportData) -> str:
    model = data.models[0]
    assert model.tested_pairs is not None
    whose = {
        "out of fold": " that the first refit did not see",
        "unknown": " that are assumed to be held out",
    }
    return (
        f"The strongest pairs were tested on {model.tested_pairs.info.n_rows:,} rows"
        f"{whose.get(model.rows, ' that appear to be held out')}, at a false discovery rate of {percent(FDR)}."
    )


def _additivity(data: ReportData) -> str:
    total, model = data.total_interaction, data.models[0]
    shares = np.nan_to_num(np.atleast_1d(total.share))
    if shares.max() < _NEARLY_ADDITIVE:
        verdict = "The model is nearly additive, so one curve per feature describes it well."
    elif model.has_response and not (model.tested_pairs and model.tested_pairs.selected):
        verdict = "The rest is interaction in the model, which nothing here confirms in the data."
    elif shares.max() < _FAR_FROM_ADDITIVE:
        verdict = "The model is mostly additive."
    else:
        verdict = "The model is far from additive, so read each curve together with the pairs."
    span = " to ".join(dict.fromkeys(percent(max(0, 1 - share)) for share in (shares.max(), shares.min())))
    return (
        f"The features' own curves account for {span} of the variance in {total.info.output_name}. {verdict}"
    )
