"""Make each section of the report and write the page."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from interplay.files import replacing
from interplay.report import svg
from interplay.report.blocks import Section
from interplay.report.data import ReportData
from interplay.report.sections import (
    diagnostics,
    features,
    findings,
    models,
    overview,
    pairs,
    record,
    segments,
)
from interplay.wording import counted

if TYPE_CHECKING:
    from interplay.comparison import Comparison
    from interplay.explainer import Explainer

# Each section with its place on the page, in the order in which Findings and Record sum them up.
_SECTIONS = {overview: 1, features: 4, pairs: 5, diagnostics: 6, segments: 3, models: 2}


def write_report(
    path: str | PathLike[str],
    first: Explainer,
    each: Comparison | None,
    *,
    title: str | None,
    by: Any,
    monotone: Any,
    target: Any,
    notes: str | Sequence[str],
    max_features: int | None,
) -> Path:
    """Write the report of `first`, which is the first model of `each` if models are compared."""
    sentences = [notes] if isinstance(notes, str) else [str(note) for note in notes]
    with replacing(path) as temporary:
        data = ReportData(first, each, by, monotone, target, max_features)
        with svg.drawing():
            sections = _sections(data, sentences)
        temporary.write_text(_render(data, title, sections), encoding="utf-8", errors="replace")
    return Path(path).expanduser()


def _sections(data: ReportData, notes: list[str]) -> list[Section]:
    made = {}
    for module in data.with_progress(_SECTIONS):
        if section := module.section(data):
            made[_SECTIONS[module]] = section
    opening = findings.section(data, list(made.values()), notes)
    closing = record.section(data, [opening, *made.values()])
    return [opening, *(made[place] for place in sorted(made)), closing]


def _render(data: ReportData, title: str | None, sections: list[Section]) -> str:
    environment = Environment(
        loader=PackageLoader("interplay.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    subtitle = [
        ", ".join(model.name or model.kind for model in data.models),
        counted(data.info.n_rows, "row"),
        counted(len(data.first.features), "feature"),
        ", ".join(data.info.labels),
    ]
    title = title or ("Model comparison" if data.each else "Model report")
    return environment.get_template("report.html").render(title=title, subtitle=subtitle, sections=sections)
