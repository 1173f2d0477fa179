"""Only the table reaches stdout, however a model prints."""

import os
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest

NOISY = """
import ctypes, os, sys

def shout(when):
    print("python", when)
    print("original", when, file=sys.__stdout__)
    os.write(1, f"descriptor {when}\\n".encode())
    ctypes.CDLL(None).puts(f"buffered {when}".encode())

class Noisy:
    def __setstate__(self, state):
        shout("loading")

    def predict(self, X):
        shout("predicting")
        return X.sum(axis=1)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the model calls the C library of Unix")
@pytest.mark.parametrize(("command", "n_lines"), [("importance", 3), ("report", 0)])
def test_what_a_model_prints_goes_to_stderr(command, n_lines, monkeypatch):
    Path("noisy.py").write_text(NOISY)
    monkeypatch.syspath_prepend(os.getcwd())
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    model = __import__("noisy").Noisy()
    model.is_fitted = True
    joblib.dump(model, "m.pkl")
    rows = np.random.default_rng(0).normal(size=(30, 2))
    np.savetxt("data.csv", rows, delimiter=",", header="a,b", comments="")
    line = [sys.executable, "-m", "interplay", command, "data.csv", "--model", "m.pkl", "--trust"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) == n_lines
    for way in ("python", "original", "descriptor", "buffered"):
        assert f"{way} loading" in done.stderr
        assert f"{way} predicting" in done.stderr
