"""What every command puts out if its own model is no better than a constant."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from interplay.cli.output import PICTURES, say, write_picture, write_table


class NothingLearned(Exception):
    """An answer rather than a failure. Its files are written all the same, so that no earlier result stays."""

    def __init__(self, finding: str, evidence: str, notes: Sequence[str]) -> None:
        self.finding, self.evidence, self.notes = finding, evidence, tuple(notes)
        self.verdict = f"{finding} {evidence}"
        super().__init__(self.verdict)

    def deliver(self, path: Path | None, columns: list[str]) -> None:
        """Say so, and write a picture of those words or a table without rows."""
        say(self.verdict)
        if path is not None and path.suffix.lower() in PICTURES:
            write_picture(self._draw, path)
        elif path is not None:
            write_table(pd.DataFrame(columns=columns), path)

    def write_page(self, path: Path, title: str | None) -> None:
        from interplay.report.build import write_notice

        say(self.verdict)
        write_notice(path, self.finding, self.evidence, title=title, notes=self.notes)

    def _draw(self) -> Any:
        from matplotlib import pyplot as plt

        lines = textwrap.wrap(self.verdict, 75)
        figure = plt.figure(figsize=(7, 0.6 + 0.22 * len(lines)))
        return figure.text(0.04, 0.5, "\n".join(lines), va="center", linespacing=1.4, parse_math=False)
