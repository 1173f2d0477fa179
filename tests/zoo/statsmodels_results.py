"""Results of statsmodels, from arrays and from formulas."""

from functools import partial

import numpy as np

from tests.zoo.cases import add, make_case
from tests.zoo.data import N_ROWS, make_data


def array_case(kind, task, link, **options):
    import statsmodels.api as sm

    X, y = make_data(task)
    results = getattr(sm, kind)(y, sm.add_constant(X), **options).fit(disp=0)

    def predict(X, **options):
        return results.predict(sm.add_constant(X, has_constant="add"), **options)

    return make_case(results, X, y, predict, partial(predict, which="linear"), link, readable=False)


def formula_case():
    import statsmodels.formula.api as smf

    X, y = make_data("regression", "pandas")
    results = smf.ols("y ~ a * b + c + zone + I(d ** 2)", X.assign(y=y)).fit()
    return make_case(results, X, y, results.predict, None, None, readable=False)


def add_cases():
    add("statsmodels-formula", formula_case)
    add("statsmodels-poisson", array_case, "Poisson", "positive", "raw", exposure=np.linspace(1, 2, N_ROWS))
    add("statsmodels-probit", array_case, "Probit", "binary codes", "classes")
    add("statsmodels-multinomial", array_case, "MNLogit", "multiclass", "classes")
