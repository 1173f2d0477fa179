"""Write a report, check its ids and links, and read its words."""

import re
from html import unescape

from interplay.report.data import ReportData


def data_of(ex, **options):
    usual = {"by": None, "monotone": None, "target": None, "max_features": None, "min_rows": 10}
    return ReportData(ex._contexts, **usual | options)


def write(source, tmp_path, **options):
    html = source.report(tmp_path / "report.html", **options).read_text(encoding="utf-8")
    ids = re.findall(r'<[^<>]* id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'<[^<>]*(?:href="|url\()#([^")]+)', html)) <= set(ids)
    return html


def words(html):
    return " ".join(unescape(re.sub(r"<(style|script|svg).*?</\1>|<[^>]+>", "", html, flags=re.S)).split())
