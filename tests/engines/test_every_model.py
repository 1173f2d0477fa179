"""Both engines equal the brute-force twins, for every kind of model."""

import numpy as np
import pytest

from interplay import Explainer
from tests import twins
from tests.twins import assert_close
from tests.zoo import CASES

N_ROWS = 24
pytestmark = pytest.mark.parametrize("name", CASES)


def setups(name):
    """For each scale: the twins' model, its largest value, and an explainer on each engine that can run."""
    case = CASES[name]()
    X = twins.take(case.X, np.arange(N_ROWS))
    weights = np.random.default_rng(1).random(N_ROWS) + 0.1 if len(name) % 2 else None
    explainers = [Explainer(case.model, X, sample_weight=weights, engine=e) for e in ("auto", "predict")]
    assert explainers[0].engine == ("tree" if case.readable else "predict")
    for scale, f in (("response", case.response), ("link", case.link)):
        # The logit of a vote share that is 0 up to rounding is set by that rounding.
        if f is not None and np.abs(f(case.X)).max() < 20:
            yield case, X, weights, scale, f, np.abs(f(X)).max(), explainers[: 1 + case.readable]


def test_curves(name):
    for case, X, weights, scale, f, size, explainers in setups(name):
        options = {"grid_resolution": 6, "scale": scale}
        found = [(ex.ice(n_curves=None, **options), ex.ale(n_bins=4, scale=scale)) for ex in explainers]
        for feature, curve in found[0][0].items():
            lines = twins.ice(f, X, **{feature: twins.slots(curve.axis)})
            for curves, ale in found:
                assert curves.info.exact
                assert_close(curves[feature].lines[0], lines, case.tolerance, size)
                assert_close(curves[feature].means[0], np.average(lines, 0, weights), case.tolerance, size)
                assert_close(ale[feature].means, found[-1][1][feature].means, case.tolerance, size)
            if not curve.axis.has_levels:
                ale = found[0][1][feature]
                assert_close(
                    ale.values, twins.numeric_ale(f, X, feature, ale.grid, weights), case.tolerance, size
                )


def test_surfaces(name):
    for case, X, weights, scale, f, size, explainers in setups(name):
        a, b, zone, c, _ = twins.names_of(X)
        pairs = [(a, b), (c, zone), (a, c)]
        found = [ex.surfaces(pairs, grid_resolution=4, scale=scale) for ex in explainers]
        ale = [ex.surfaces(pairs, method="ale", n_bins=3, scale=scale) for ex in explainers]
        for pair in pairs:
            expected = twins.surface(
                f, X, *((axis.name, twins.slots(axis)) for axis in found[0][pair].axes), weights
            )
            for surfaces in found:
                assert_close(surfaces[pair].means, expected, case.tolerance, size)
            assert_close(ale[0][pair].means, ale[-1][pair].means, case.tolerance, size)


def test_h(name):
    for case, X, weights, scale, f, size, explainers in setups(name):
        expected = twins.h_matrix(f, X, weights)
        for ex in explainers:
            found = ex.interactions(scale=scale)
            assert found.info.exact
            assert not found.std_error.any()
            assert_close(found.values, expected, case.tolerance, size)
        if case.tolerance == 1e-9:
            expected = twins.h_matrix(f, X, weights, normalize=True)
            for ex in explainers:
                assert_close(ex.interactions(scale=scale, normalize=True).values, expected, 1e-8, scale=1)


def test_permutation_importance(name):
    case = CASES[name]()
    for engine in ("auto", "predict"):
        ex = Explainer(case.model, case.X, engine=engine)
        rng, names = ex._context.rng("permutation"), twins.names_of(case.X)
        shuffles = [ex._context.rows.draw(len(case.X), rng) for _ in range(2)]
        assert all(sorted(donors) == list(range(len(case.X))) for donors in shuffles)
        intact, groups = case.response(case.X), [[names[0]], [names[1], names[3]], [names[2]], [names[4]]]
        changes = [
            [
                np.sqrt(((case.response(twins.shuffled(case.X, group, d)) - intact) ** 2).mean(axis=0))
                for d in shuffles
            ]
            for group in groups
        ]
        found = ex.importance(n_repeats=2, groups=[groups[1]], out_of_bag=False)
        assert_close(found.values, np.mean(changes, axis=1), case.tolerance, np.abs(intact).max())


def test_shapley_values(name):
    for case, X, weights, scale, f, size, explainers in setups(name):
        rows, names = twins.take(case.X, np.arange(40, 46)), twins.names_of(X)
        worth = twins.worth_of_coalitions(f, rows, X, [[name] for name in names], weights)
        groups = [[names[0], names[2]], [names[1]], [names[3]], [names[4]]]
        grouped = twins.shapley(f, rows, X, weights, groups)
        for ex in explainers:
            found = ex.shapley(rows, scale=scale, interactions=True)
            assert found.info.exact
            assert_close(found.base, worth[()], case.tolerance, size)
            for j, name in enumerate(names):
                assert_close(found[name], twins.shapley_index(worth, j), case.tolerance, size)
                for k in range(j):
                    assert_close(
                        found[name, names[k]], twins.shapley_index(worth, j, k), case.tolerance, size
                    )
            assert_close(
                ex.shapley(rows, scale=scale, groups=groups[:1]).values, grouped, case.tolerance, size
            )


def test_higher_order_h(name):
    for case, X, weights, scale, f, size, explainers in setups(name):
        names = twins.names_of(X)

        def spread(*terms, f=f, X=X, weights=weights):
            """Of a signed sum of centred PD functions."""
            total = sum(sign * twins.centred_term(f, X, subset, weights) for sign, subset in terms)
            return np.sqrt(np.average(total**2, 0, weights))

        a, b, c = triple = [names[0], names[2], names[3]]
        three_way = spread(
            (1, triple), (-1, [a, b]), (-1, [a, c]), (-1, [b, c]), (1, [a]), (1, [b]), (1, [c])
        )
        overall = [
            spread((1, names), (-1, [n]), (-1, [other for other in names if other != n])) for n in (a, b)
        ]
        total = spread((1, names), *((-1, [n]) for n in names))
        for ex in explainers:
            assert_close(
                ex.three_way_interactions(triple, scale=scale).values, [three_way], case.tolerance, size
            )
            assert_close(ex.overall_interactions([a, b], scale=scale).values, overall, case.tolerance, size)
            assert_close(
                ex.total_interaction(normalize=False, scale=scale).values, [total], case.tolerance, size
            )
