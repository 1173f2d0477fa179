"""python -m benchmarks [NAME ...] [--threads N] [--write]"""

import argparse
import os
import platform
from importlib import import_module, metadata
from pathlib import Path

from benchmarks.harness import BENCHMARKS, HEADER, SURVEYS, show

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
PACKAGES = ["numba", "scikit-learn", "lightgbm", "woodelf_explainer", "shap", "shapiq", "effector", "PyALE"]

parser = argparse.ArgumentParser(description="Time interplay beside its peers.")
parser.add_argument("names", nargs="*", help="benchmarks to run; by default all")
parser.add_argument("--threads", type=int, default=1, help="for interplay, the models and the peers alike")
parser.add_argument("--write", action="store_true", help=f"replace their tables in {PAGE.name}")
options = parser.parse_args()

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = str(options.threads)
os.environ["MPLBACKEND"] = "agg"
for module in (
    "importance_and_h",
    "effects",
    "shapley",
    "selection",
    "real",
    "refits",
    "startup",
    "scale",
    "sparse",
    "sweep",
):
    import_module(f"benchmarks.{module}")
if unknown := set(options.names) - {*BENCHMARKS, *SURVEYS, "targets"}:
    parser.error(
        f"unknown benchmark {', '.join(unknown)}; choose from targets, {', '.join(BENCHMARKS | SURVEYS)}"
    )
names = options.names or ["targets", *SURVEYS]
if options.write and set(names) & set(BENCHMARKS):
    parser.error("--write replaces whole tables, so name 'targets' rather than one of its benchmarks")


def targets():
    yield HEADER
    for name in BENCHMARKS:
        if name in names or "targets" in names:
            yield from BENCHMARKS[name](options.threads)
    versions = [
        f"XGBoost {import_module('xgboost').__version__}",
        *(f"{p} {metadata.version(p)}" for p in PACKAGES),
    ]
    yield f"\nThreads: {options.threads}. Python {platform.python_version()}, {', '.join(versions)}."


if set(names) - set(SURVEYS):
    show("targets", targets(), PAGE if options.write else None)
for name in SURVEYS:
    if name in names:
        show(name, SURVEYS[name](options.threads), PAGE if options.write else None)
