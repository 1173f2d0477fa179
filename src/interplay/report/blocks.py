"""The parts that a section is made of. `templates/blocks.html` renders each by the name of its class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from interplay.report.figures import Picture
from interplay.report.links import Name
from interplay.report.tables import ReportTable
from interplay.results.base import Info

Words = str | Sequence[str | Name]


class Paragraph(NamedTuple):
    words: Words
    style: Literal["", "quiet", "chips"] = ""


class Notices(NamedTuple):
    items: Sequence[Words]


class Cautions(NamedTuple):
    items: Sequence[Words]


class Definitions(NamedTuple):
    """Headings with their text: one below another as "findings", or side by side as a "guide"."""

    entries: Mapping[str, Words | Cautions]
    style: Literal["findings", "guide"]


class Gallery(NamedTuple):
    pictures: Sequence[Picture]


class Article(NamedTuple):
    """A framed panel with a heading."""

    heading: Words
    blocks: Sequence[Paragraph | Cautions | Gallery]
    id: str = ""


PageBlock = Paragraph | Notices | Definitions | Gallery | Article | ReportTable


class RecordEntry(NamedTuple):
    """A result's row in the record. `sampled` names what it sampled other than rows."""

    name: str
    info: Info
    sampled: str = ""


@dataclass(frozen=True)
class Section:
    """A part of the page, with what it adds to the record at the end and to the findings at the top."""

    id: str
    title: str
    blocks: list[PageBlock]
    record: list[RecordEntry] = field(default_factory=list)
    findings: dict[str, Words] = field(default_factory=dict)
