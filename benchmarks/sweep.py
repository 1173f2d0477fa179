"""Every method, picture and command, on many kinds of input."""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
from matplotlib import pyplot as plt
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestRegressor

from benchmarks import workloads
from benchmarks.harness import duration, survey, timed
from interplay import Explainer
from tests import real_data

METHODS = {
    "importance": lambda ex: ex.importance(),
    "importance, conditional": lambda ex: ex.importance(features=ex.features[:5], conditional=True),
    "importance, pd": lambda ex: ex.importance("pd"),
    "interactions": lambda ex: ex.interactions(),
    "total_interaction": lambda ex: ex.total_interaction(),
    "overall_interactions": lambda ex: ex.overall_interactions(),
    "three_way_interactions": lambda ex: ex.three_way_interactions(),
    "partial_dependence": lambda ex: ex.partial_dependence(),
    "ice": lambda ex: ex.ice(),
    "ale": lambda ex: ex.ale(),
    "surfaces, 3 pairs": lambda ex: ex.surfaces(list(zip(ex.features[:3], ex.features[1:4], strict=True))),
    "pairs": lambda ex: ex.pairs(),
    "zen": lambda ex: ex.zen(),
    "shapley": lambda ex: ex.shapley(),
    "distill": lambda ex: ex.distill(),
    "associations": lambda ex: ex.associations(),
    "calibration": lambda ex: ex.calibration(),
    "diagnose": lambda ex: ex.diagnose(),
}
PICTURES = {
    "heatmap": lambda found: found["interactions"].plot(),
    "network": lambda found: found["interactions"].as_vivi().network(),
    "importance plot": lambda found: found["importance"].plot(),
    "ICE plot": lambda found: found["ice"].plot(),
    "pairs matrix": lambda found: found["pairs"].plot(),
    "zen plot": lambda found: found["zen"].plot(),
    "influence plot": lambda found: found["shapley"].dependence(),
    "beeswarm": lambda found: found["shapley"].beeswarm(),
}


def table(first, columns):
    """From a dict of columns, each a dict of cells."""
    yield f"| {first} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}"
    for row in next(iter(columns.values())):
        yield f"| {row} | {' | '.join(cells[row] for cells in columns.values())} |"


def time_methods(fitted, threads, **options):
    """The cells of a column, and the results. Each method gets a new Explainer, so that it reuses no work."""
    model, X, _ = fitted
    cells, found = {"the model's predict": duration(timed(lambda: model.predict(X), patience=0.3)[0])}, {}
    cells["Explainer"] = duration(
        timed(lambda: Explainer(*fitted, n_jobs=threads, **options), patience=0.3)[0]
    )
    for name, ask in METHODS.items():
        ex = Explainer(*fitted, n_jobs=threads, **options)
        seconds, found[name] = timed(lambda ask=ask, ex=ex: ask(ex), runs=1)
        is_cut = not found[name].info.exact and (
            not name.startswith("importance") or found[name].info.n_rows < 0.99 * len(X)
        )
        cells[name] = "~" * is_cut + duration(seconds)
    return cells, found


def warm_up(threads):
    model, X, y = real_data.penguins()
    for options in ({}, {"sample_weight": np.arange(len(X))}):
        time_methods((model, X, y), threads, **options)


@survey
def sweep(threads):
    warm_up(threads)
    model, X, y = real_data.diamonds()
    digits = load_digits()
    inputs = {
        "penguins: 3 classes, 344 x 7": (real_data.penguins(), {}),
        "credit_data: 4,454 x 13": (real_data.credit(), {}),
        "loans: categories, 10,000 x 52": (real_data.loans(), {}),
        "Ames: Pipeline, deep, 2,930 x 73": (real_data.ames(), {}),
        "diamonds: 53,940 x 9": ((model, X, y), {}),
        "diamonds: polars, weighted": ((model, _polars(X), y), {"sample_weight": X.carat}),
        "digits: NumPy, 10 classes, 1,797 x 64": (
            (lightgbm.LGBMClassifier(verbose=-1).fit(digits.data, digits.target), digits.data, digits.target),
            {},
        ),
        "network: 5,000 x 20": (workloads.network(), {}),
    }
    columns = {}
    for name, (fitted, options) in inputs.items():
        columns[name], found = time_methods(fitted, threads, **options)
        for picture, draw in PICTURES.items():
            columns[name][picture] = duration(
                timed(lambda d=draw, f=found: d(f).figure.savefig(io.BytesIO()), runs=1)[0]
            )
            plt.close("all")
    yield from table("", columns)


def _polars(X):
    levels = {name: pl.Enum(X[name].cat.categories.tolist()) for name in X.select_dtypes("category")}
    return pl.from_pandas(X).cast(levels)


@survey
def growth(threads):
    warm_up(threads)

    def boosted(n_rows=5000, n_features=10, n_trees=100):
        X, y = workloads.friedman(n_rows, n_features)
        return lightgbm.LGBMRegressor(n_estimators=n_trees, verbose=-1).fit(X, y), X, y

    def deep(n_rows=2000, n_trees=10):
        X, y = workloads.friedman(n_rows, 10)
        return RandomForestRegressor(n_trees, random_state=0).fit(X, y), X, y

    inputs = {
        "LightGBM 100 trees, 5,000 x 10": boosted(),
        "10x rows": boosted(n_rows=50_000),
        "10x features": boosted(n_features=100),
        "10x trees": boosted(n_trees=1000),
        "10 full-depth trees, 2,000 x 10": deep(),
        "deep, 10x rows": deep(n_rows=20_000),
        "deep, 10x trees": deep(n_trees=100),
    }
    yield from table("", {name: time_methods(fitted, threads)[0] for name, fitted in inputs.items()})


@survey
def commands(threads):
    model, X, y = real_data.credit()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        X.assign(Status=y).to_csv(folder / "credit.csv", index=False)
        model.booster_.save_model(folder / "model.txt")
        inputs = "credit.csv --response Status --model model.txt --classes bad,good"
        lines = {
            command: f"{command} {inputs}" for command in ("importance", "interactions", "effects", "shapley")
        }
        lines |= {"report": f"report {inputs} -o report.html", "demo": "demo", "--help": "--help"}

        def run(line):
            return lambda: subprocess.run(
                [sys.executable, "-m", "interplay", *line.split()],
                cwd=folder,
                check=True,
                capture_output=True,
            )

        yield from table(
            "",
            {
                command: {"seconds": f"{timed(run(line), runs=2, patience=20)[0]:.1f}"}
                for command, line in lines.items()
            },
        )
