"""python -m benchmarks.guarantees [NAME ...] [--runs N] [--write]"""

import argparse
import os
from importlib import import_module
from pathlib import Path

from benchmarks.harness import show

PAGE = Path(__file__).parents[2] / "docs" / "guarantees.md"
MODULES = [
    "select_features",
    "select_interactions",
    "intervals",
    "refit_bands",
    "default_loss",
    "contrasts",
    "diagnose",
    "own_model",
]
LEAST_RUNS = 100

parser = argparse.ArgumentParser(description="Measure error rates where the truth is known.")
parser.add_argument("names", nargs="*", help=f"of {', '.join(MODULES)}; by default all")
parser.add_argument("--runs", type=int, default=LEAST_RUNS, help="for each setting")
parser.add_argument("--write", action="store_true", help=f"replace their tables in {PAGE.name}")
options = parser.parse_args()
if unknown := set(options.names) - set(MODULES):
    parser.error(f"unknown simulation {', '.join(unknown)}; choose from {', '.join(MODULES)}")
if options.write and options.runs < LEAST_RUNS:
    parser.error(f"--write needs at least {LEAST_RUNS} runs")

# The problems are small, so more threads would only wait for each other.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"
for name in options.names or MODULES:
    lines = import_module(f"benchmarks.guarantees.{name}").table(options.runs)
    show(name, lines, PAGE if options.write else None)
