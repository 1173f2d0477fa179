"""The false discovery rate of `select`, where useless features stand in for real ones."""

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor

from benchmarks.guarantees.discoveries import FDR, World, booster, rates, real_rows, standard

REAL = [f"real{j}" for j in range(5)]


def beside(real, useless):
    return pd.concat(
        [pd.DataFrame(real).add_prefix("real"), pd.DataFrame(useless).add_prefix("useless")], axis=1
    )


def copies(real, correlation, rng):
    return correlation * real + np.sqrt(1 - correlation**2) * rng.normal(size=real.shape)


def forest():
    return RandomForestRegressor(50, max_features=3, random_state=0)


def linear(correlation, slope):
    def setting(rng):
        real = rng.normal(size=(1000, 5))
        X = beside(real, copies(real, correlation, rng))
        return World(X, slope * real.sum(axis=1) + rng.normal(size=1000), REAL)

    return setting


def leaked(terms, slope, n_rows=1000, model=booster):
    """y sums five terms of the real features, and each useless feature is one of the terms plus noise."""

    def setting(rng):
        real = rng.normal(size=(n_rows, 5))
        X = beside(real, terms(real) + rng.normal(0, 0.3, real.shape))
        return World(X, slope * terms(real).sum(axis=1) + rng.normal(size=n_rows), REAL, model())

    return setting


def waves(real):
    return np.sin(3 * real)


def products(real):
    return real * np.roll(real, 1, axis=1)


def maxima(real):
    return np.maximum(real, np.roll(real, 1, axis=1))


def rules(real):
    return np.all([np.roll(real, shift, axis=1) > 0 for shift in range(3)], axis=0)


def spread(rng):
    real = rng.normal(size=(1000, 5))
    X = beside(real, np.abs(real) * rng.normal(size=real.shape))
    return World(X, 3 * np.abs(real).sum(axis=1) + rng.normal(size=1000), REAL, forest())


def skewed(rng):
    logs = rng.normal(size=(2000, 5))
    X = np.exp(1.5 * beside(logs, copies(logs, 0.9, rng)))
    return World(X, logs.sum(axis=1) + rng.normal(size=2000), REAL)


def claims(rng):
    counts = rng.poisson(0.5, (2000, 5))
    X = beside(counts, counts * rng.lognormal(size=counts.shape))
    return World(X, np.sum(2 * (counts > 0) + 0.7 * counts, axis=1) + rng.normal(size=2000), REAL)


def regions(rng):
    region, real = rng.integers(50, size=2000), rng.normal(size=(2000, 2))
    effect = rng.normal(size=50)[region]
    X = beside(real, effect[:, None] + rng.normal(0, 0.7, (2000, 3)))
    X["region"] = pd.Categorical([f"region {number}" for number in region])
    return World(X, real.sum(axis=1) + effect + rng.normal(0, 0.5, 2000), [*REAL[:2], "region"])


def rare_events(rng):
    real = rng.normal(size=(3000, 5))
    y = rng.binomial(1, expit(0.7 * real.sum(axis=1) - 4))
    model = booster(lightgbm.LGBMClassifier, n_estimators=60, num_leaves=8)
    return World(beside(real, copies(real, 0.7, rng)), y, REAL, model)


def heavy_tails(rng):
    real = rng.normal(size=(1000, 5))
    return World(beside(real, copies(real, 0.7, rng)), rng.lognormal(0.5 * real.sum(axis=1)), REAL)


def three_way(rng):
    real = rng.normal(size=(3000, 5))
    y = 2 * np.sign(real[:, :3].prod(axis=1)) + real[:, 3:].sum(axis=1) + rng.normal(size=3000)
    return World(beside(real, copies(real, 0, rng)), y, REAL)


def ames(rng):
    X = real_rows("ames", 2000, rng)
    place = rng.normal(size=40)[X.Neighborhood.cat.codes]
    mean = sum(map(standard, [np.log(X.Gr_Liv_Area), X.Year_Built, place])) + standard(X.Garage_Cars) / 2
    return World(X, rng.normal(mean, 0.5), ["Gr_Liv_Area", "Year_Built", "Neighborhood", "Garage_Cars"])


def ames_rules(rng):
    X = real_rows("ames", 2000, rng)
    truth = ["Gr_Liv_Area", "Year_Built", "Garage_Cars", "Total_Bsmt_SF"]
    area, year, cars, basement = (X[name] for name in truth)
    mean = np.exp(0.4 * standard(np.log(area)) + 0.3 * standard(year))
    mean += 2 * ((area > 1500) & (year > 1975) & (cars >= 2)) + ((basement > 1000) & (year < 1975))
    return World(X, rng.normal(mean, 0.5), truth)


def diamonds(rng):
    X = real_rows("diamonds", 2000, rng)
    grades = standard(rng.normal(size=8)[X.clarity.cat.codes]) + standard(X.color.cat.codes)
    mean = 2 * standard(np.log(X.carat)) + grades / 2
    return World(X, rng.normal(mean, 0.5), ["carat", "clarity", "color"])


def credit(rng):
    X = real_rows("credit_data", 2000, rng)
    mean = sum(map(standard, [np.log(X.Income), X.Amount / X.Price, np.sqrt(X.Seniority)]))
    mean += X.Records == "yes"
    return World(X, rng.normal(mean, 0.5), ["Income", "Amount", "Price", "Seniority", "Records"])


# The method was developed on these.
SETTINGS = {
    "Independent noise": linear(0, 1),
    "Copies with correlation 0.7, weak effects": linear(0.7, 0.3),
    "Copies with correlation 0.99": linear(0.99, 2),
    "Copies of skewed features": skewed,
    "Copies, a response with heavy tails": heavy_tails,
    "Copies, 4% events": rare_events,
    "Leaked waves, sin 3x; a forest": leaked(waves, 2, model=forest),
    "Noise whose spread is a real effect; a forest": spread,
    "Leaked products of two": leaked(products, 2),
    "Leaked maxima of two": leaked(maxima, 2),
    "Leaked maxima of two, more rows": leaked(maxima, 2, 5000),
    "Leaked rules of three": leaked(rules, 3),
    "Leaked rules of three, more rows": leaked(rules, 3, 5000),
    "A pure three-way effect": three_way,
    "Amounts that are 0 when a real count is": claims,
    "Measurements of a real category of 50 levels": regions,
    "Ames, additive": ames,
    "Ames, rules": ames_rules,
    "Diamonds": diamonds,
    "Credit, with a ratio": credit,
}


def insurance(rng):
    """Overdispersed counts, whose exposure follows a useless feature."""
    real = rng.normal(size=(2000, 3))
    useless = copies(real, 0.8, rng)
    offset = 0.6 * useless[:, 0] + rng.normal(0, 0.3, 2000)
    rate = np.exp(0.4 * real[:, 0] + 0.5 * (real[:, 1] > 0.5) - 0.3 * np.abs(real[:, 2]))
    y = rng.poisson(rate * np.exp(offset) * rng.gamma(2, 0.5, 2000))
    return World(
        beside(real, useless), y, REAL[:3], booster(objective="poisson", n_estimators=40), offset=offset
    )


def survey(rng):
    """Uneven weights, and noise that grows with a useless feature."""
    real = rng.standard_t(4, size=(1600, 3))
    useless = copies(real, 0.8, rng)
    y = rng.normal(np.tanh(2 * real).sum(axis=1), np.exp(0.4 * np.clip(useless[:, 0], -3, 3)))
    return World(
        beside(real, useless), y, REAL[:3], booster(n_estimators=40), weights=rng.lognormal(size=1600)
    )


def three_classes(rng):
    real = rng.uniform(-2, 2, (1200, 3))
    scores = np.column_stack([real[:, 0], real[:, 1] ** 2 - 1, real[:, 0] * real[:, 2]])
    y = np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)
    X = beside(real, scores + rng.normal(0, 0.7, scores.shape))
    return World(X, y, REAL[:3], booster(lightgbm.LGBMClassifier, n_estimators=25, num_leaves=8))


def distances(rng):
    """A leak that is no sum of curves, products or rules."""
    real = rng.uniform(-2, 2, (1200, 3))
    closeness = np.exp(-np.linalg.norm(real - 0.5, axis=1))
    X = beside(real, closeness[:, None] + rng.normal(0, 0.1, (1200, 2)))
    return World(X, rng.normal(8 * closeness), REAL[:3], booster(n_estimators=40))


def pure_noise(rng):
    X = pd.DataFrame(rng.exponential(size=(160, 6))).add_prefix("useless")
    return World(X, rng.exponential(size=160), [], booster(n_estimators=20, min_child_samples=5))


# These were written later, and played no part in that.
LATER = {
    "Overdispersed counts with an offset": insurance,
    "Uneven weights and uneven noise": survey,
    "Three classes, leaked scores": three_classes,
    "A leaked distance in three features": distances,
    "Skewed pure noise, few rows": pure_noise,
}


def select(ex, held_out):
    return ex.select(**held_out, fdr=FDR).selected


def table(n_runs):
    return rates(SETTINGS, LATER, select, n_runs)
