"""Timing, and the rows of the results table."""

import contextlib
import io
import re
import time
import warnings
from dataclasses import dataclass

BENCHMARKS = {}
SURVEYS = {}


def benchmark(function):
    """Register a generator of rows. It takes the number of threads."""
    BENCHMARKS[function.__name__] = function
    return function


def survey(function):
    """Register a generator of the lines of a table of its own, which has no targets."""
    SURVEYS[function.__name__] = function
    return function


def show(name, lines, page=None):
    """Print a table as its lines come. Given a page, put it there between `<!-- name -->` and `<!-- end -->`."""
    between = re.compile(rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)")
    if page and not between.search(page.read_text("utf-8")):
        raise ValueError(f"{page.name} has no place for the table {name!r}.")
    shown = []
    for line in lines:
        print(line, flush=True)
        shown.append(f"{line}\n")
    if page:
        page.write_text(between.sub(lambda _: "".join(shown), page.read_text("utf-8"), count=1), "utf-8")


@dataclass
class Row:
    work: str
    ours: str
    peer: str
    outcome: str
    target: str
    met: bool

    def __str__(self):
        target = self.target if self.met else f"{self.target} (**missed**)"
        return f"| {self.work} | {self.ours} | {self.peer} | {self.outcome} | {target} |"


HEADER = "| Work | interplay | Compared with | Result | Target |\n|---|---|---|---|---|"


def timed(work, runs=5, patience=4.0):
    """The best time of several runs (fewer once `patience` seconds are spent), and the result."""
    times = []
    with (
        warnings.catch_warnings(),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        warnings.simplefilter("ignore")
        while len(times) < runs and sum(times) < patience:
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
    return min(times), result


def ours(work):
    """Like `timed`, after a run that loads or compiles the kernels."""
    work()
    return timed(work)


def duration(seconds):
    return (
        f"{seconds:.0f} s"
        if seconds >= 100
        else f"{seconds:.3g} s"
        if seconds >= 1
        else f"{1000 * seconds:.0f} ms"
    )


def race(work, seconds, peers, target):
    """Against the fastest of `peers`, a dict of seconds. A name ending in * was timed on part of the work."""
    ratio = min(peers.values()) / seconds
    listed = ", ".join(
        f"{name} {duration(peers[name])}".replace("*", r"\*") for name in sorted(peers, key=peers.get)
    )
    return Row(
        work,
        duration(seconds),
        listed,
        f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x",
        f"{target:g}x",
        ratio >= target,
    )


def deadline(work, seconds, limit):
    return Row(work, duration(seconds), "", "", f"under {limit:g} s", seconds < limit)
