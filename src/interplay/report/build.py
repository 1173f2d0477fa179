"""Make each section of the report and write the page."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from interplay.files import replacing
from interplay.report import svg
from interplay.report.blocks import Section, templates
from interplay.report.data import ReportData
from interplay.report.sections import findings, record
from interplay.wording import counted

if TYPE_CHECKING:
    from interplay.comparison import Comparison
    from interplay.explainer import Explainer

# Modules of `sections` with their places on the page, in the order in which Findings and Record list them.
_SECTIONS = {"overview": 1, "features": 4, "pairs": 5, "diagnostics": 6, "segments": 3, "models": 2}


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
        page = templates.get_template("report.html").render(
            title=title or ("Model comparison" if each else "Model report"),
            sections=_sections(data, sentences),
            subtitle=_subtitle(data),
        )
        temporary.write_text(page, encoding="utf-8", errors="replace")
    return Path(path).expanduser()


def _sections(data: ReportData, notes: list[str]) -> dict[str, Section]:
    """The sections that apply, by element id, in the order of the page."""
    made = {}
    with svg.drawing():
        for name in data.with_progress(_SECTIONS):
            if section := import_module(f"interplay.report.sections.{name}").section(data):
                made[name] = section
    opening = findings.section(data, made.values(), notes)
    body = {name: made[name] for name in sorted(made, key=lambda name: _SECTIONS[name])}
    return {"findings": opening, **body, "record": record.section(data, [opening, *made.values()])}


def _subtitle(data: ReportData) -> str:
    models = ", ".join(model.name or model.kind for model in data.models)
    rows, features = counted(data.info.n_rows, "row"), counted(len(data.first.features), "feature")
    return " \N{MIDDLE DOT} ".join([models, rows, features, ", ".join(data.info.labels)])
