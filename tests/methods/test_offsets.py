"""Exposure offsets, against each library's own way of taking them."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import xgboost
from statsmodels.api import families

from interplay import Explainer
from tests import twins
from tests.twins import assert_close

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {"a": RNG.normal(size=200), "b": RNG.normal(size=200), "log_years": np.log(RNG.uniform(0.1, 5, 200))}
)
CLAIMS = RNG.poisson(np.exp(0.5 * DATA.a * (1 + (DATA.b > 0)) + DATA.log_years))
FEATURES = DATA[["a", "b"]]


def with_xgboost(objective):
    model = xgboost.XGBRegressor(n_estimators=10, objective=objective).fit(
        FEATURES, CLAIMS, base_margin=DATA.log_years
    )
    return model, lambda X: model.predict(X[["a", "b"]], base_margin=X.log_years)


def with_lightgbm(objective):
    model = lightgbm.LGBMRegressor(n_estimators=10, objective=objective, verbose=-1).fit(
        FEATURES, CLAIMS, init_score=DATA.log_years
    )
    return model, lambda X: model.predict(X[["a", "b"]]) * np.exp(X.log_years)


def with_catboost():
    model = catboost.CatBoostRegressor(10, loss_function="Poisson", verbose=0, allow_writing_files=False)
    model.fit(FEATURES, CLAIMS, baseline=DATA.log_years)
    return model, lambda X: model.predict(catboost.Pool(X[["a", "b"]], baseline=X[["log_years"]].to_numpy()))


def with_statsmodels():
    model = smf.glm(
        "claims ~ a * b", DATA.assign(claims=CLAIMS), family=families.Poisson(), offset=DATA.log_years
    ).fit()
    return model, lambda X: model.predict(X, offset=X.log_years)


MODELS = {
    "xgboost": lambda: with_xgboost("count:poisson"),
    "xgboost tweedie": lambda: with_xgboost("reg:tweedie"),
    "lightgbm": lambda: with_lightgbm("poisson"),
    "lightgbm tweedie": lambda: with_lightgbm("tweedie"),
    "catboost": with_catboost,
    "statsmodels": with_statsmodels,
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("engine", ["auto", "predict"])
def test_every_row_keeps_its_own_offset(name, engine):
    model, response = MODELS[name]()
    X, other = DATA[:30], DATA[30:36]
    ex = Explainer(model, X, CLAIMS[:30], offset="log_years", engine=engine)
    assert ex.features == ("a", "b")
    for scale, f in (("response", response), ("link", lambda X: np.log(response(X)))):
        curve = ex.ice("a", n_curves=None, scale=scale)["a"]
        assert_close(curve.individual, twins.ice(f, X, a=curve.grid), 1e-5)
        assert_close(curve.values, twins.dependence(f, X, a=curve.grid), 1e-5)
        assert_close(
            ex.partial_dependence("a", background=other, scale=scale)["a"].values,
            twins.dependence(f, other, a=curve.grid),
            1e-5,
        )
        assert_close(ex.interactions(scale=scale).values, twins.h_matrix(f, X)[:2, :2], 1e-5, scale=1)
        found = ex.shapley(other, scale=scale)
        assert_close(found.base + found.values.sum(axis=1), f(other), 1e-5)
        last = twins.shapley(f, other[-1:], X.assign(log_years=other.log_years.iloc[-1]))
        assert_close(found.values[-1], last[0, :2], 1e-5, scale=1)
    donors = ex._context.rows.draw(30, ex._context.rng("permutation"))
    errors = [
        np.mean((response(table) - CLAIMS[:30]) ** 2) for table in (X, twins.shuffled(X, ["a"], donors))
    ]
    assert ex.importance(loss="mse", n_repeats=1)["a"] == pytest.approx(errors[1] - errors[0], rel=1e-4)
    assert ex.total_interaction(normalize=False).values[0] == pytest.approx(
        ex.interactions()["a", "b"], abs=1e-5
    )


def test_rows_without_their_offsets_are_refused():
    model, response = with_lightgbm("poisson")
    ex = Explainer(model, FEATURES, offset=DATA.log_years)
    with pytest.raises(ValueError, match="need their own"):
        ex.shapley(FEATURES[:5])
    assert_close(np.exp(ex.shapley(FEATURES[:5], offset=DATA.log_years[:5]).predictions), response(DATA[:5]))
    with pytest.raises(ValueError, match="logarithm"):
        Explainer(model, FEATURES, offset=np.full(200, -np.inf))
