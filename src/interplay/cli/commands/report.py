"""`interplay report`: one page about one model or several."""

from pathlib import Path

import click

from interplay.cli.options import InputOptions, input_options
from interplay.cli.output import PAGES, destination, printing_to_stderr, say

_DIRECTIONS = ("increasing", "decreasing")


def _directions(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    found = {}
    for name, _, direction in (text.rpartition("=") for text in texts):
        if not name or direction not in _DIRECTIONS:
            raise click.BadParameter("give FEATURE=increasing or FEATURE=decreasing.")
        found[name] = direction
    return found


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    default="report.html",
    show_default=True,
    help="The page to write.",
)
@click.option("--title", help="The page's heading.")
@click.option(
    "--monotone",
    metavar="FEATURE=increasing|decreasing",
    multiple=True,
    callback=_directions,
    help="Check that the prediction only moves this way. Repeatable.",
)
@click.option(
    "--max-features",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many features get a full panel; by default 15. The others get one curve each.",
)
@click.option(
    "--min-rows",
    type=click.IntRange(min=1),
    metavar="N",
    default=10,
    show_default=True,
    help="The fewest rows that anything shown may stand for. 1 shows single rows, for private use.",
)
@input_options
def report(
    inputs: InputOptions,
    output: Path,
    title: str | None,
    monotone: dict[str, str],
    max_features: int | None,
    min_rows: int,
) -> None:
    """Write one HTML page on what the model learned from DATA.

    DATA is a CSV, TSV, Parquet or xlsx file.
    """
    with printing_to_stderr(), destination(output, PAGES, inputs) as path:
        from interplay.cli.loading.roles import open_study
        from interplay.cli.own_model.nothing_learned import NothingLearned
        from interplay.report.build import write_report

        try:
            study = open_study(inputs)
        except NothingLearned as verdict:
            verdict.write_page(path, title)
            return
        directions = {study.feature("--monotone", name): way for name, way in monotone.items()}
        say(f"Computing the report on {len(study.rows):,} rows")
        write_report(
            path,
            study.contexts,
            title=title,
            by=study.segments,
            monotone=directions or None,
            target=study.target,
            notes=study.log.shareable,
            max_features=max_features,
            min_rows=min_rows,
        )
