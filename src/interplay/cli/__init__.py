"""The command line: files in, tables and pictures out."""

import click

from interplay.cli.demo import demo


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="interplay")
def main() -> None:
    """See what a fitted tabular model has learned."""


main.add_command(demo)
