from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.guarantees.own_model import SETTINGS, curves, forms_kept, nothing, numbers, setting
from interplay import Explainer
from interplay.cli.own_model import fitting
from interplay.cli.own_model.boosters import booster
from interplay.cli.own_model.choice import choose
from interplay.cli.own_model.sample import LearningRows


def save(name):
    sample = SETTINGS[name](np.random.default_rng(0))
    frame = sample.X.assign(y=sample.y, w=1.0 if sample.weights is None else sample.weights)
    frame.to_csv("data.csv", index=False)
    return frame


@pytest.mark.parametrize("name", [name for name in SETTINGS if "pair" not in name and "1%" not in name])
def test_noise_and_additive_data_keep_their_form(name):
    assert forms_kept(SETTINGS[name], range(2)) == {"constant" if "Noise" in name else "additive": 2}


@pytest.mark.parametrize("name", [name for name in SETTINGS if "pair" in name])
def test_a_real_pair_is_mostly_found(name):
    assert forms_kept(SETTINGS[name], range(3))["full"] >= 2


def test_counts_that_add_up_are_not_put_on_a_log_scale():
    def added_counts(score, rng):
        return rng.poisson(score)

    sample = setting(lambda X: 1 + 5 * (X.a > 0) + 5 * (X.b > 0), added_counts, 600)(np.random.default_rng(0))
    found = choose(sample, 0)
    assert (found.form, found.loss) == ("additive", "squared_error")


def test_an_effect_in_rows_that_weigh_nothing_is_not_learned():
    sample = setting(lambda X: 3 * X.a * (X.index < 300), numbers, 600)(np.random.default_rng(0))
    assert choose(sample, 0).form == "additive"
    for light in (0.0, 1e-6):
        assert choose(replace(sample, weights=np.repeat([light, 1.0], 300)), 0).form == "constant"


def test_copies_of_noise_teach_nothing_if_they_are_grouped():
    copied = np.repeat(np.arange(60), 10)
    sample = setting(nothing, numbers, 60)(np.random.default_rng(0)).take(copied)
    assert choose(sample, 0).form != "constant"
    assert choose(replace(sample, groups=copied), 0).form == "constant"


@pytest.mark.parametrize("rounds", [(0, 0), (10, 0), (10, 10)])
@pytest.mark.parametrize("loss", ["squared_error", "poisson", "gamma", "log_loss"])
def test_the_tree_engine_reads_each_form(loss, rounds):
    sample = setting(curves, numbers, 200)(np.random.default_rng(0))
    X = sample.X.assign(a=pd.Categorical(np.digitize(sample.X.a, [-1, 0, 1])))[[*"bca"]]
    y = np.digitize(sample.y, [-1, 1]) if loss == "log_loss" else np.exp(sample.y)
    model = clone(booster(loss, *rounds)).fit(X, y)
    read, called = (Explainer(model, X, engine=engine, n_jobs=1) for engine in ("tree", "predict"))
    assert read.partial_dependence("b")["b"].values == pytest.approx(
        called.partial_dependence("b")["b"].values
    )
    assert (np.nanmax(read.interactions().values) > 1e-9) == (rounds[1] > 0)
    assert (np.ptp(read.partial_dependence("b")["b"].values, axis=0).max() > 1e-9) == (rounds[0] > 0)


@pytest.mark.parametrize("more", ["", "--cv 3"])
@pytest.mark.parametrize("command", ["importance", "interactions", "effects", "shapley", "select"])
def test_of_noise_each_command_says_only_that(run, command, more):
    save("Noise: numbers")
    done = run(f"{command} data.csv --response y {more}")
    assert done.stdout == ""
    assert "nothing to explain" in done.stderr.splitlines()[-1]


def test_files_about_noise_replace_earlier_results(run):
    save("Noise: 2% events, weights")
    for name in ("out.csv", "out.json", "out.parquet", "out.svg", "out.html"):
        Path(name).write_text("earlier")
        run(f"{'report' if name == 'out.html' else 'importance'} data.csv --response y --weight w -o {name}")
    assert (
        pd.read_csv("out.csv").empty
        and pd.read_json("out.json").empty
        and pd.read_parquet("out.parquet").empty
    )
    assert "better than a constant" in Path("out.svg").read_text(encoding="utf-8")
    page = Path("out.html").read_text(encoding="utf-8")
    assert "nothing to explain" in page and page.count("<section") == 2 and "accuracy" not in page


def test_nothing_interacts_in_additive_data(run):
    save("Additive in the log: amounts")
    done = run("interactions data.csv --response y -o out.csv")
    assert "An additive model was kept" in done.stderr and "gamma deviance" in done.stderr
    assert pd.read_csv("out.csv")["h"].abs().max() < 1e-9
    run("select data.csv --response y --pairs -o out.csv")
    assert not pd.read_csv("out.csv")["selected"].any()


@pytest.fixture
def choosers(monkeypatch):
    """The file's rows on which each choice was made."""
    seen = []

    def recording(sample, *others):
        seen.append(set(sample.X.index))
        return choose(sample, *others)

    monkeypatch.setattr(fitting, "choose", recording)
    return seen


def test_the_stated_quality_is_that_of_rows_that_chose_nothing(run, choosers):
    frame = save("Curves and a pair: two classes, weights")
    done = run("shapley data.csv --response y --weight w --scale link -o out.csv")
    held_out = frame.loc[pd.read_csv("out.csv")["row"].unique()]
    train = frame.drop(held_out.index)
    assert choosers == [set(train.index)]
    sample = LearningRows(train[[*"abcdef"]], train.y.to_numpy(), train.w.to_numpy(), None, True)
    chances = sample.fit(choose(sample, 0).estimator()).predict_proba(held_out[[*"abcdef"]])[:, 1]
    assert f"log loss is {log_loss(held_out.y, chances, sample_weight=held_out.w):.3g}" in done.stderr
    assert f"AUC {roc_auc_score(held_out.y, chances, sample_weight=held_out.w):.2f}" in done.stderr


def test_each_refit_chooses_without_its_own_rows_and_groups(loans, run, choosers):
    loans.assign(branch=loans.index // 8).to_csv("loans.csv", index=False)
    run("importance loans.csv --response status --drop score --cv 3 --groups branch")
    held_out = [set(loans.index) - rows for rows in choosers]
    assert sorted(row for rows in held_out for row in rows) == list(loans.index)
    assert all(len(rows) == 8 * len({row // 8 for row in rows}) for rows in held_out)


@pytest.mark.parametrize("more", ["", "--cv 3"])
def test_a_class_of_two_rows_and_a_nearly_empty_column_do_no_harm(loans, table, more):
    loans.loc[:1, "status"] = "unknown"
    loans.assign(rare=[1.0, 2.0] + [np.nan] * (len(loans) - 2)).to_csv("loans.csv", index=False)
    found = table(f"importance loans.csv --response status --drop score --loss log_loss {more}")
    assert found["feature"][0] == "income"
