"""A sparse table of 50,000 x 20,000 at 0.5%: time and peak memory, on each engine."""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy import sparse

from benchmarks.harness import Row, benchmark, duration
from interplay import Explainer

MOST_MEGABYTES = 1000
MOST_SECONDS = 60


def table():
    """The matrix, and classes that rest on its first 100 columns."""
    rng = np.random.default_rng(0)
    X = sparse.csr_matrix(sparse.random_array((50_000, 20_000), density=0.005, rng=rng))
    score = X[:, :100] @ rng.normal(0, 8, 100)
    return X, (score + rng.logistic(size=len(score)) > 0).astype(int)


def workloads():
    from sklearn.linear_model import LogisticRegression
    from xgboost import XGBClassifier

    X, y = table()
    return {
        "XGBoost (20 trees)": (XGBClassifier(n_estimators=20, max_bin=16, n_jobs=1).fit(X, y), X, y),
        "Logistic regression": (LogisticRegression().fit(X, y), X, y),
    }


def measure(workload, threads):
    """The processor time of three questions, and the peak memory in MB of this whole process."""
    start = time.process_time()
    ex = Explainer(*workload, n_jobs=threads, progress=False)
    ex.vivi()
    ex.ale()
    ex.shapley(rows=range(10))
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def in_new_process(work, *arguments):
    """Call a function in a process whose peak memory owes nothing to this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


@benchmark
def sparse_table(threads):
    for name, workload in in_new_process(workloads).items():
        seconds, peak = in_new_process(measure, workload, threads)
        yield Row(
            f"{name}, sparse 50,000 x 20,000 at 0.5%: `vivi`, `ale` and 10 rows' Shapley values",
            duration(seconds),
            "",
            f"{peak:.0f} MB",
            f"under {MOST_SECONDS} s and {MOST_MEGABYTES} MB",
            seconds < MOST_SECONDS and peak < MOST_MEGABYTES,
        )
