"""Run tasks on threads, in a fixed order, with a progress bar when the wait gets long."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeVar

from interplay.errors import check_choice, check_count

Task = TypeVar("Task")
Done = TypeVar("Done")

_QUIET_SECONDS = 2.0


@dataclass(frozen=True)
class Runner:
    """Runs tasks on threads. Results arrive in the tasks' order, so their sums are the same for any `n_jobs`."""

    n_jobs: int | None = None
    progress: bool | Literal["auto"] = "auto"

    def __post_init__(self) -> None:
        check_choice("progress", self.progress, ("auto", True, False))
        if self.n_jobs not in (None, -1):
            check_count("n_jobs (or None, or -1 for all cores)", self.n_jobs)

    @property
    def n_threads(self) -> int:
        if self.n_jobs is not None and self.n_jobs > 0:
            return self.n_jobs
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

    def for_unknown_code(self) -> Self:
        """A runner for calling a model, which may not be safe from several threads unless `n_jobs` says so."""
        return replace(self, n_jobs=self.n_jobs or 1)

    def map(self, work: Callable[[Task], Done], tasks: Sequence[Task], label: str = "") -> Iterator[Done]:
        """The result of each task in turn. Only labelled work shows progress."""
        results = map(work, tasks) if min(self.n_threads, len(tasks)) < 2 else self._in_threads(work, tasks)
        return self.track(results, len(tasks), label) if label else results

    def each(self, work: Callable[[Task], object], tasks: Sequence[Task], label: str = "") -> None:
        deque(self.map(work, tasks, label), maxlen=0)

    def _in_threads(self, work: Callable[[Task], Done], tasks: Sequence[Task]) -> Iterator[Done]:
        # A pool per call survives a fork. A short queue bounds memory and lets Ctrl-C through.
        pool = ThreadPoolExecutor(self.n_threads)
        pending: deque[Future[Done]] = deque()
        try:
            for task in tasks:
                pending.append(pool.submit(work, task))
                if len(pending) > 2 * self.n_threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def track(self, results: Iterator[Done], total: int, label: str) -> Iterator[Done]:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        wanted = watched if self.progress == "auto" else self.progress
        show_at = time.monotonic() + (_QUIET_SECONDS if self.progress == "auto" else 0)
        for done, result in enumerate(results, 1):
            yield result
            if wanted and time.monotonic() >= show_at and done < total:
                from tqdm import tqdm

                yield from tqdm(results, label, total, leave=False, initial=done, unit="block")
