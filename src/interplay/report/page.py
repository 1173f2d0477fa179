"""Fill the template."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from interplay import wording
from interplay.report import findings, record, svg, tables
from interplay.report.figures import Figures
from interplay.report.links import Links
from interplay.results import diagnostics
from interplay.results.dossier import Dossier


def render(dossier: Dossier, title: str | None, notes: list[str]) -> str:
    environment = Environment(
        loader=PackageLoader("interplay.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": wording.counted, "number": wording.number, "percent": wording.percent}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    links = Links(dossier)
    with svg.drawing():  # the template asks for each figure where it goes
        return environment.get_template("report.html").render(
            title=title or ("Model comparison" if len(dossier.models) > 1 else "Model report"),
            notes=[*notes, *dossier.notices],
            dossier=dossier,
            links=links,
            figures=Figures(dossier, links),
            findings=findings.findings(dossier, links),
            cautions=list(findings.cautions(dossier, links)),
            tables=tables,
            record=record,
            checks=diagnostics,
        )
