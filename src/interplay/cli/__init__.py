"""The command line: files in, tables and pages out. Libraries load only when a command needs them."""

import io
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from click.exceptions import Exit, NoArgsIsHelpError

from interplay.cli.commands.demo import demo
from interplay.cli.commands.report import report
from interplay.cli.commands.results import effects, importance, interactions, select, shapley
from interplay.cli.options import OPTION_OF_KEYWORD
from interplay.cli.output import first_line, say
from interplay.errors import keywords_as

_FAILED, _MISUSED, _SIGNALLED = 1, 2, 128


class OneLineFailures(click.Group):
    """Ends a command that fails, for whatever reason, with one line and an exit status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _in_one_line(debug=False):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack the letters of a name
            sys.stdout.reconfigure(errors="backslashreplace")
        with _in_one_line(ctx.params["debug"]), _unwinding_when_terminated(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {first_line(Warning(message))}.")
            with keywords_as(OPTION_OF_KEYWORD):
                return super().invoke(ctx)


@contextmanager
def _in_one_line(debug: bool) -> Iterator[None]:
    try:
        yield
    except (Exit, NoArgsIsHelpError, BrokenPipeError):  # click ends these quietly
        raise
    except click.UsageError as error:
        say(f"Error: {error.format_message()} See {error.ctx.command_path if error.ctx else 'the'} --help.")
        raise Exit(_MISUSED) from None
    except KeyboardInterrupt:
        say("Interrupted.")
        raise Exit(_SIGNALLED + signal.SIGINT) from None
    except Exception as error:
        if debug:
            raise
        say(f"Error: {_explanation(error)}")
        raise Exit(_FAILED) from None


def _explanation(error: Exception) -> str:
    if isinstance(error, ValueError | OSError | click.ClickException):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows, or fewer --threads."
    return f"{type(error).__name__}: {first_line(error)}. Run interplay --debug ... to see where."


@contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """Turn SIGTERM into an exit, so that a job that times out also removes its temporary file."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@click.group(
    cls=OneLineFailures,
    commands=[report, importance, interactions, select, effects, shapley, demo],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
@click.version_option(package_name="interplay")
def main(debug: bool) -> None:
    """See what a fitted tabular model has learned."""
