"""A sparse table of 50,000 x 20,000 at 0.5%: the peak memory and the time of every method."""

import multiprocessing
import pickle
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.harness import Row, benchmark, duration
from interplay import Explainer

MOST_MEGABYTES = 1000
MOST_SECONDS = 60
METHODS = {
    "Explainer": lambda ex, folder: None,
    "permutation": lambda ex, folder: ex.importance(),
    "shapley importance": lambda ex, folder: ex.importance("shapley"),
    "pd importance": lambda ex, folder: ex.importance("pd"),
    "impurity": lambda ex, folder: ex.importance("impurity"),
    "oob": lambda ex, folder: ex.importance("oob"),
    "interactions": lambda ex, folder: ex.interactions(),
    "vivi": lambda ex, folder: ex.vivi(),
    "partial_dependence": lambda ex, folder: ex.partial_dependence(),
    "ice": lambda ex, folder: ex.ice(),
    "ale": lambda ex, folder: ex.ale(),
    "surfaces": lambda ex, folder: ex.surfaces([("x0", "x1"), ("x2", "x19999")]),
    "pairs": lambda ex, folder: ex.pairs(),
    "zen": lambda ex, folder: ex.zen(),
    "shapley": lambda ex, folder: ex.shapley(),
    "overall_interactions": lambda ex, folder: ex.overall_interactions(),
    "total_interaction": lambda ex, folder: ex.total_interaction(),
    "diagnose": lambda ex, folder: ex.diagnose(),
    "calibration": lambda ex, folder: ex.calibration(),
    "distill": lambda ex, folder: ex.distill(),
    "associations": lambda ex, folder: ex.associations(),
    "report": lambda ex, folder: ex.report(folder / "report.html"),
}
INAPPLICABLE = {
    "XGBoost": {"oob"},
    "LightGBM": {"oob"},
    "forest": set(),
    "logistic regression": {"oob", "impurity"},
}


def save_workloads(folder):
    """Write the table, a response that rests on its first 100 columns, and a fitted model of each kind."""
    from lightgbm import LGBMClassifier
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from xgboost import XGBClassifier

    rng = np.random.default_rng(0)
    X = sparse.csr_matrix(sparse.random_array((50_000, 20_000), density=0.005, rng=rng))
    score = X[:, :100] @ rng.normal(0, 8, 100)
    y = (score + rng.logistic(size=len(score)) > 0).astype(int)
    models = {
        "XGBoost": XGBClassifier(n_jobs=1),
        "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
        "forest": RandomForestClassifier(max_depth=20, random_state=0),
        "logistic regression": LogisticRegression(),
    }
    for name, model in models.items():
        (folder / name).write_bytes(pickle.dumps((model.fit(X, y), X, y)))


def measure(folder, model, method, threads):
    """The processor time of one method on a new Explainer, and this process's peak memory in MB."""
    with (folder / model).open("rb") as file:
        workload = pickle.load(file)
    start = time.process_time()
    METHODS[method](Explainer(*workload, n_jobs=threads, progress=False), folder)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def in_new_process(work, *arguments):
    """Call a function in a process whose peak memory owes nothing to this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


@benchmark
def sparse_table(threads):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_new_process(save_workloads, folder)
        for model, skipped in INAPPLICABLE.items():
            for method in (method for method in METHODS if method not in skipped):
                seconds, peak = in_new_process(measure, folder, model, method, threads)
                yield Row(
                    f"{model}, sparse 50,000 x 20,000: {method}",
                    duration(seconds),
                    "",
                    f"{peak:.0f} MB",
                    f"under {MOST_SECONDS} s and {MOST_MEGABYTES} MB",
                    seconds < MOST_SECONDS and peak < MOST_MEGABYTES,
                )
