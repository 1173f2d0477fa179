"""The HTML report."""

from interplay.report.build import write_report

__all__ = ["write_report"]
