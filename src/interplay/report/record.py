"""How the report was made: versions, seed, rows, scales, engines and sampling."""

import platform
import sys
from datetime import UTC, datetime
from typing import Any

from interplay.report.tables import Table
from interplay.results.base import Info
from interplay.results.dossier import Dossier

_PACKAGES = ("interplay", "numpy", "numba", "matplotlib")


def facts(dossier: Dossier) -> dict[str, str]:
    packages = dict.fromkeys([*_PACKAGES, *(model.package for model in dossier.models)])
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in packages}
    listed = [f"{name} {version}" for name, version in versions.items() if version]
    return {
        "Written": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "Versions": ", ".join([*listed, f"Python {platform.python_version()}"]),
        "Seed": dossier.seed,
        "Rows": f"{dossier.info.n_rows:,}"
        + ", weighted" * dossier.is_weighted
        + ", with offsets" * dossier.has_offset,
        "Response": "given" if dossier.has_response else "not given",
    }


def sampling_table(dossier: Dossier) -> Table:
    results: dict[str, Any] = {
        "Importance": dossier.importance,
        "Interactions (H)": dossier.interactions,
        "Additivity": dossier.total,
        "Partial dependence": dossier.ice,
        "Shapley values": dossier.shapley,
        "Observed against predicted": dossier.calibration,
        "Pairs matrix": dossier.pairs,
        "Zen plot": dossier.zen,
        **{f"Diagnostics{f' of {m.name}' * bool(m.name)}": m.diagnostics for m in dossier.models},
        "Segment differences": dossier.segments and dossier.segments.contrasts,
        "Model differences": dossier.rivals and dossier.rivals.contrasts,
    }

    def sampled(name: str, info: Info) -> str:
        parts = ["rows"] * (info.n_rows < dossier.info.n_rows)
        if name == "Importance":
            parts.append(f"shuffles, on {dossier.importance.rows}")
        elif name == "Shapley values":
            parts += ["background or feature orders"] * (not info.exact)
        elif not info.exact:
            parts = ["rows"]
        return "; ".join(parts) or "nothing"

    records = [
        {
            "Result": name,
            "Scale": f"{result.info.scale} ({result.info.units})",
            "Engine": result.info.engine,
            "Rows used": int(result.info.n_rows),
            "Sampled": sampled(name, result.info),
        }
        for name, result in results.items()
        if result is not None
    ]
    return Table.of("sampling", "Scales, engines and sampling", records)
