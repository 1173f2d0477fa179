"""What the command line says besides its result. All of it goes to stderr, a line at a time."""

import re

import click


def say(message: object) -> None:
    click.echo(" ".join(printable(str(message)).split()), err=True)


def printable(text: str) -> str:
    """Names come from files, and must not move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def first_line(error: BaseException) -> str:
    """Native libraries append their stack to a message."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(" .")


class Notes(list[str]):
    """Decisions made on the user's behalf: said once as they are made, and kept for the report."""

    def add(self, note: str) -> None:
        if note not in self:
            self.append(note)
            say(f"Note: {note}")
