"""The report's tables. A cell has text to show and, where that differs, a value to sort and export."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from interplay.files import spreadsheet_safe
from interplay.report.links import Links, Name
from interplay.results.contrasts import Contrasts
from interplay.results.diagnostics import CHECK_NAMES, Check
from interplay.results.dossier import Dossier
from interplay.wording import number, percent


class Cell(NamedTuple):
    text: str
    value: str | None = None
    is_number: bool = False
    href: str = ""
    is_flagged: bool = False


class Row(NamedTuple):
    cells: list[Cell]
    id: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    header: list[Cell]
    rows: list[Row]

    @classmethod
    def of(cls, name: str, title: str, records: Sequence[dict[str, Any]], ids: Sequence[str] = ()) -> "Table":
        """Records map headings to entries. None leaves a column out."""
        kept = [
            {key: _cell(entry) for key, entry in record.items() if entry is not None} for record in records
        ]
        header = (
            [_cell(key)._replace(is_number=cell.is_number) for key, cell in kept[0].items()] if kept else []
        )
        rows = [Row(list(record.values()), ids[place] if ids else "") for place, record in enumerate(kept)]
        return cls(name, title, header, rows)


def _cell(entry: Any) -> Cell:
    if isinstance(entry, Cell):
        return entry
    if isinstance(entry, int):
        return Cell(f"{entry:,}", str(entry), True)
    if isinstance(entry, float | np.floating):
        return Cell(number(float(entry)), "" if np.isnan(entry) else f"{entry:.8g}", True)
    text, href = entry if isinstance(entry, Name) else (str(entry), "")
    safe = spreadsheet_safe(text)
    return Cell(text, None if safe == text else safe, href=href)


def _targets(targets: Sequence[Any]) -> list[tuple[int, str | None]]:
    return [(place, str(target) if len(targets) > 1 else None) for place, target in enumerate(targets)]


def model_table(dossier: Dossier) -> Table:
    def known(value: float) -> float | None:
        return value if any(np.isfinite(model.rmse).any() for model in dossier.models) else None

    records = [
        {
            "Model": model.name or None,
            "Type": model.kind,
            "Target": target,
            "Engine": model.engine,
            "Rows": model.n_rows,
            "Features": model.n_features,
            "Mean prediction": model.mean_prediction[place],
            "Mean observed": known(model.mean_response[place]),
            "RMSE": known(model.rmse[place]),
            "R\N{SUPERSCRIPT TWO}": known(model.r_squared[place]),
        }
        for model in dossier.models
        for place, target in _targets(dossier.info.targets)
    ]
    return Table.of("model", "Fit on these rows", records)


def feature_table(dossier: Dossier, links: Links) -> Table:
    importance, influence = dossier.importance, dossier.shapley.importance()
    values, errors = (importance.info.by_output(array) for array in (importance.values, importance.std_error))
    flagged = [check.feature for check in dossier.models[0].diagnostics.flags]
    records, ids = [], []
    for rank, j in enumerate(importance.ranking(), 1):
        name = importance.features[j]
        for place, target in _targets(dossier.info.targets):
            own = place if importance.info.has_output_axis else 0
            ids.append("" if place or links.has_panel(name) else links.feature_id(name))
            records.append(
                {
                    "Rank": rank,
                    "Feature": links.feature(name) if links.has_panel(name) else name,
                    "Target": target,
                    f"Importance: {importance.label}": values[j, own],
                    "Standard error": errors[j, own],
                    f"Mean |Shapley value|: {influence.info.output_name}": np.atleast_1d(influence[name])[
                        place
                    ],
                    "Cautions": flagged.count(name),
                }
            )
    return Table.of("feature", "All features", records, ids)


def interaction_table(dossier: Dossier, links: Links) -> Table:
    found, records, ids = dossier.interactions, [], []
    values, lower, upper = map(found.info.by_output, (found.values, found.lower, found.upper))
    strength = np.triu(np.nan_to_num(values).max(axis=2), 1)
    for j, k in sorted(np.argwhere(strength > 0).tolist(), key=lambda pair: -strength[*pair]):
        pair = found.features[j], found.features[k]
        href = links.pair(*pair).href if links.has_panel(*pair) else ""
        for place, target in _targets(found.info.targets):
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
    return Table.of("interaction", "Pairs that interact", records, ids)


def caution_table(dossier: Dossier, links: Links) -> Table:
    records = [
        {
            "Model": model.name or None,
            "Feature": links.feature(check.feature),
            "Check": CHECK_NAMES[check.kind],
            "Target": ("all" if check.target is None else str(check.target))
            if dossier.info.has_output_axis
            else None,
            "What was found": check.detail,
        }
        for model in dossier.models
        for check in model.diagnostics.flags
    ]
    return Table.of("caution", "Cautions", records)


def check_table(dossier: Dossier, links: Links) -> Table:
    def cell(check: Check | None) -> Cell:
        if check is None:
            return _cell(np.nan)
        if check.kind == "thin_levels":
            return _cell(int(check.value))._replace(is_flagged=check.flagged)
        return _cell(check.value)._replace(text=percent(check.value), is_flagged=check.flagged)

    used, records = {check.kind for model in dossier.models for check in model.diagnostics.checks}, []
    for model in dossier.models:
        ordered = sorted(model.diagnostics.checks, key=lambda check: (check.flagged, check.value))
        worst = {(check.feature, check.kind): check for check in ordered}
        for name in model.diagnostics.ranked():
            checks = {
                title: cell(worst.get((name, kind))) for kind, title in CHECK_NAMES.items() if kind in used
            }
            records.append({"Model": model.name or None, "Feature": links.feature(name), **checks})
    return Table.of("check", "Every check", records)


def contrast_table(name: str, contrasts: Contrasts, links: Links) -> Table:
    records = [
        {
            "Rank": rank,
            "Feature": links.feature(row.feature),
            name.capitalize(): row.group,
            "Against": row.reference,
            "Target": str(row.target) if contrasts.info.has_output_axis else None,
            f"Difference: {contrasts.info.output_name}": row.size,
            "95% lower": row.lower,
            "95% upper": row.upper,
            "Widest at": row.at,
            "Gap there": row.gap,
        }
        for rank, row in enumerate(contrasts.rows, 1)
    ]
    return Table.of(f"{name}-difference", "Where they differ", records)
