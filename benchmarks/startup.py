"""The first seconds of a new process."""

import os
import subprocess
import sys
import tempfile

from benchmarks.harness import benchmark, deadline

TIMED = "import time\n{}\nstart = time.perf_counter()\n{}\nprint(time.perf_counter() - start)"
FITTED = (
    "from interplay import Explainer\n"
    "from interplay.cli.commands.demo import friedman_forest\n"
    "fitted = friedman_forest()"
)


def in_new_process(setup, work, **environment):
    command = [sys.executable, "-c", TIMED.format(setup, work)]
    return float(
        subprocess.run(command, env=os.environ | environment, capture_output=True, check=True).stdout
    )


@benchmark
def startup(threads):
    yield deadline("`import interplay`", min(in_new_process("", "import interplay") for _ in range(3)), 0.5)
    work = f"Explainer(*fitted, n_jobs={threads}).vivi()"
    with tempfile.TemporaryDirectory() as cache:
        yield deadline(
            "First `vivi()` ever, compiling", in_new_process(FITTED, work, NUMBA_CACHE_DIR=cache), 10
        )
        yield deadline(
            "First `vivi()` of a later process", in_new_process(FITTED, work, NUMBA_CACHE_DIR=cache), 1.5
        )
    with tempfile.TemporaryDirectory() as cache:
        seconds = in_new_process(FITTED, work.replace("vivi", "shapley"), NUMBA_CACHE_DIR=cache)
        yield deadline("First `shapley()` ever, compiling", seconds, 10)
