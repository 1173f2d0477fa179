"""python -m benchmarks [NAME ...] [--threads N] [--write]"""

import argparse
import os
import platform
import re
from importlib import import_module, metadata
from pathlib import Path

from benchmarks.harness import BENCHMARKS, HEADER

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
PACKAGES = ["numba", "scikit-learn", "lightgbm", "woodelf_explainer", "shap", "shapiq", "effector", "PyALE"]

parser = argparse.ArgumentParser(description="Time interplay beside its peers.")
parser.add_argument("names", nargs="*", help="benchmarks to run; by default all")
parser.add_argument("--threads", type=int, default=1, help="for interplay, the models and the peers alike")
parser.add_argument("--write", action="store_true", help=f"replace the table in {PAGE.name}")
options = parser.parse_args()
if options.write and options.names:
    parser.error("--write replaces the whole table, so it runs every benchmark")

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = str(options.threads)
os.environ["MPLBACKEND"] = "agg"
for module in ("importance_and_h", "effects", "shapley", "startup"):
    import_module(f"benchmarks.{module}")
if unknown := set(options.names) - set(BENCHMARKS):
    parser.error(f"unknown benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")

print(HEADER)
rows = []
for name in options.names or BENCHMARKS:
    for row in BENCHMARKS[name](options.threads):
        print(row, flush=True)
        rows.append(row)

if options.write:
    versions = [
        f"XGBoost {import_module('xgboost').__version__}",
        *(f"{p} {metadata.version(p)}" for p in PACKAGES),
    ]
    setting = f"Threads: {options.threads}. Python {platform.python_version()}, {', '.join(versions)}."
    table = "\n".join([HEADER, *map(str, rows), "", setting])
    PAGE.write_text(
        re.sub(r"(?s)(?<=<!-- table -->\n).*(?=<!-- end -->)", lambda _: table + "\n", PAGE.read_text())
    )
raise SystemExit(not all(row.met for row in rows))
