"""A section of the page, and the blocks of HTML that it is made of."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from interplay.report.links import Name
from interplay.results.info import Info

templates = Environment(
    loader=PackageLoader("interplay.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
# Each macro is a function that escapes its text and returns a block, such as `html.paragraph(words)`.
html: Any = templates.get_template("blocks.html").module

Words = str | Sequence[str | Name]


class RecordEntry(NamedTuple):
    """A result's row in the record. `sampled` names what it sampled other than rows."""

    name: str
    info: Info
    sampled: str = ""


class Section(NamedTuple):
    """A part of the page, with what it adds to the record at the end and to the findings at the top."""

    title: str
    blocks: Sequence[Markup]
    record: Sequence[RecordEntry] = ()
    findings: Mapping[str, Words] = {}
