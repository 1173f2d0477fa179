import _thread
import threading

import numpy as np
import pytest

from interplay import Explainer
from interplay.engines import predict
from tests.twins import assert_close


def product(X):
    return X[:, 0] * X[:, 1] + X[:, 2]


X = np.random.default_rng(0).normal(size=(300, 3))


class Recorder:
    def __init__(self):
        self.sizes, self.threads = [], set()

    def __call__(self, X):
        self.sizes.append(len(X))
        self.threads.add(threading.get_ident())
        return product(X)


def test_batches_are_bounded_and_do_not_change_results(monkeypatch):
    expected = Explainer(product, X).interactions().values
    monkeypatch.setattr(predict, "_BATCH_CELLS", 1)
    model = Recorder()
    assert_close(Explainer(model, X).interactions().values, expected, 1e-12)
    assert max(model.sizes) <= 4096


def test_an_unknown_model_is_called_from_one_thread_unless_asked():
    model = Recorder()
    alone = Explainer(model, X).vivi().values
    assert model.threads == {threading.get_ident()}
    np.testing.assert_array_equal(Explainer(model, X, n_jobs=2).vivi().values, alone)
    assert len(model.threads) > 1


def test_repeated_rows_are_predicted_once():
    model = Recorder()
    ex = Explainer(model, np.repeat(X[:10], 30, axis=0))
    model.sizes.clear()
    ex.partial_dependence("x0", grid=[0.0, 1.0])
    assert sum(model.sizes) == 20


def test_a_model_may_modify_its_input_or_return_a_view():
    def vandal(X):
        X[:, 0] = product(X)
        X[:, 1:] = 0
        return X[:, 0]

    mine = X.copy()
    assert_close(Explainer(vandal, mine).vivi().values, Explainer(product, X).vivi().values)
    np.testing.assert_array_equal(mine, X)


def test_an_impossible_request_is_refused_at_once():
    ex = Explainer(product, np.random.default_rng(0).random((400_000, 3)))
    with pytest.raises(ValueError, match=r"predictions.*max_rows"):
        ex.interactions(max_rows=None)


def test_progress_shows_only_when_asked(capsys):
    Explainer(product, X).interactions()
    assert capsys.readouterr().err == ""
    Explainer(product, X, progress=True).interactions()
    assert "Predicting" in capsys.readouterr().err


def test_a_result_larger_than_memory_is_refused_at_once():
    ex = Explainer(product, np.random.default_rng(0).random((400_000, 3)))
    with pytest.raises(ValueError, match=r"9\d\d GB of memory.*n_curves"):
        ex.ice(n_curves=None, grid_resolution=100_000)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interruption_leaves_the_remaining_work_undone(n_jobs):
    calls = []

    def model(X):
        if len(X) > 100:  # not the few rows on which the model is first tried
            calls.append(len(X))
        if len(calls) == 5:
            _thread.interrupt_main()
        return product(X)

    ex = Explainer(model, np.random.default_rng(0).random((5000, 3)), n_jobs=n_jobs)
    with pytest.raises(KeyboardInterrupt):
        ex.interactions(max_rows=None)
    assert len(calls) < 20
