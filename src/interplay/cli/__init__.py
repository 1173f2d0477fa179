"""The command line: files in, tables and pages out. Libraries load only when a command needs them."""

import click

from interplay.cli.commands.demo import demo
from interplay.cli.commands.report import report
from interplay.cli.commands.results import effects, importance, interactions, shapley
from interplay.cli.errors import OneLineFailures


@click.group(
    cls=OneLineFailures,
    commands=[report, importance, interactions, effects, shapley, demo],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
@click.version_option(package_name="interplay")
def main(debug: bool) -> None:
    """See what a fitted tabular model has learned."""
