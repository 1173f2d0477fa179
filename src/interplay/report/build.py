"""Make each section of the report and write the page."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from interplay.context.context import Context
from interplay.files import replacing
from interplay.report import svg
from interplay.report.blocks import Section, html, templates
from interplay.report.data import ReportData
from interplay.report.sections import (
    diagnostics,
    features,
    findings,
    fit,
    models,
    overview,
    pairs,
    record,
    segments,
)
from interplay.wording import counted

# The sections between Findings and Record, in the order of the page.
_SECTIONS = (overview, fit, models, segments, features, pairs, diagnostics)


def write_report(
    path: str | PathLike[str],
    contexts: Mapping[str, Context],
    *,
    title: str | None,
    notes: str | Sequence[str],
    **options: Any,
) -> Path:
    """Write the report of the first model, compared with any others. The `options` are those of `ReportData`."""
    sentences = [notes] if isinstance(notes, str) else [str(note) for note in notes]
    with replacing(path) as temporary:
        data = ReportData(contexts, **options)
        page = templates.get_template("report.html").render(
            title=title or ("Model comparison" if data.is_comparison else "Model report"),
            sections=_sections(data, sentences),
            subtitle=_subtitle(data),
        )
        temporary.write_text(page, encoding="utf-8", errors="replace")
    return Path(path).expanduser()


def write_notice(path: Path, finding: str, evidence: str, *, title: str | None, notes: Sequence[str]) -> None:
    """Write a page that says why there is no model to report on."""
    sections = {
        "findings": Section("Findings", [html.paragraph(finding)]),
        "overview": Section("Overview", [html.paragraph(evidence), html.notices(notes)]),
    }
    page = templates.get_template("report.html").render(
        title=title or "Model report", sections=sections, subtitle="Nothing was learned"
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _sections(data: ReportData, notes: list[str]) -> dict[str, Section]:
    """The sections that apply, by element id, in the order of the page."""
    made = {}
    with svg.drawing():
        for module in data.with_progress(_SECTIONS):
            if section := module.section(data):
                made[module.__name__.rpartition(".")[2]] = section
    opening = findings.section(data, made.values(), notes)
    return {"findings": opening, **made, "record": record.section(data, [opening, *made.values()])}


def _subtitle(data: ReportData) -> str:
    names = ", ".join(model.name or model.kind for model in data.models)
    sizes = counted(data.info.n_rows, "row"), counted(len(data.features), "feature")
    names += f", the mean over {data.info.n_refits} refits" if data.info.n_refits else ""
    return " \N{MIDDLE DOT} ".join([names, *sizes, ", ".join(data.info.labels)])
