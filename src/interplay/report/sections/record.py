"""Record: how the report was made, with its versions, seed, rows, scales, engines and sampling."""

import platform
import sys
from collections.abc import Iterable
from datetime import UTC, datetime

from markupsafe import Markup

from interplay.report.blocks import RecordEntry, Section, html
from interplay.report.data import ReportData
from interplay.report.tables import table

_PACKAGES = ("interplay", "numpy", "numba", "matplotlib")


def section(data: ReportData, others: Iterable[Section]) -> Section:
    records = [
        {
            "Result": entry.name,
            "Scale": f"{entry.info.scale} ({entry.info.units})",
            "Engine": entry.info.engine,
            "Rows used": int(entry.info.n_rows),
            "Sampled": _sampled(entry, data.info.n_rows),
        }
        for other in others
        for entry in other.record
    ]
    sampling = table("sampling", "Scales, engines and sampling", records)
    return Section("Record", [html.definitions(_facts(data)), sampling])


def _sampled(entry: RecordEntry, n_rows: int) -> str:
    if entry.info.n_rows < n_rows:
        return f"rows; {entry.sampled}" if entry.sampled else "rows"
    return entry.sampled or ("nothing" if entry.info.exact else "rows")


def _facts(data: ReportData) -> dict[str, str]:
    packages = dict.fromkeys([*_PACKAGES, *(model.package for model in data.models)])
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in packages}
    listed = [f"{name} {version}" for name, version in versions.items() if version]
    weighted = ", weighted" if data.is_weighted else ""
    offsets = ", with offsets" if data.has_offset else ""
    facts = {
        "Written": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "Versions": ", ".join([*listed, f"Python {platform.python_version()}"]),
        "Seed": data.seed,
        "Rows": f"{data.info.n_rows:,}{weighted}{offsets}",
        "Task": data.task.name or "unknown",
        "Response": "given" if data.models[0].has_response else "not given",
        "Data in this file": data.privacy.statement(),
    }
    infos = [data.importance.info, data.interactions.info, data.shapley_importance.info]
    infos += [model.checked_info for model in data.models]
    if notes := data.privacy.notes(infos):
        facts["Notes"] = Markup("<br>").join([*notes, ""])  # joining escapes the notes
    return facts
