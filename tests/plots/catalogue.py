"""One call of every kind of plot, on the rentals data."""

from functools import cache

from sklearn.ensemble import HistGradientBoostingRegressor

import interplay

DISPLAY_NAMES = {
    "area": "Size",
    "zone": "District",
    "age": "Age",
    "floor": "Storey",
    "lift": "Lift",
    "rooms": "Rooms",
}


@cache
def explainer(depth=4, is_named=False):
    X, y = interplay.datasets.rentals()
    model = HistGradientBoostingRegressor(max_iter=30, max_depth=depth).fit(X[:400], y[:400])
    naming = {"display_names": DISPLAY_NAMES, "units": {"area": "m²", "age": "years"}} if is_named else {}
    return interplay.Explainer(model, X[:400], y[:400], n_jobs=1, progress=False, **naming)


def held_out():
    X, y = interplay.datasets.rentals()
    return X[400:800], y[400:800]


def both(ex):
    return interplay.compare({"trees": ex, "stumps": explainer(1)})


# Each gives the plot method, from an Explainer. Those with several panels are for two columns of a journal.
ONE_PANEL = {
    "ice": lambda ex: ex.ice("age", n_curves=20).plot,
    "clusters": lambda ex: ex.ice("floor", center=True).cluster(2).plot,
    "segments": lambda ex: ex.partial_dependence("area", by="zone").plot,
    "surface": lambda ex: ex.surfaces(("area", "age")).plot,
    "rules": lambda ex: ex.surfaces(("area", "zone")).rules().plot,
    "importance": lambda ex: ex.importance().plot,
    "selection": lambda ex: ex.select(*held_out()).plot,
    "pair selection": lambda ex: ex.select_interactions(*held_out()).plot,
    "three-way": lambda ex: ex.three_way_interactions(max_rows=50).plot,
    "heatmap": lambda ex: ex.vivi().heatmap,
    "network": lambda ex: ex.vivi().network,
    "interactions": lambda ex: ex.interactions().plot,
    "associations": lambda ex: ex.associations().plot,
    "beeswarm": lambda ex: ex.shapley().beeswarm,
    "bars": lambda ex: ex.shapley().bars,
    "waterfall": lambda ex: ex.shapley().waterfall,
    "trends": lambda ex: ex.shapley().trends().plot,
    "tree": lambda ex: ex.tree().plot,
    "contrasts": lambda ex: both(ex).contrasts().plot,
}
SEVERAL_PANELS = {
    "curves": lambda ex: ex.ale().plot,
    "surfaces": lambda ex: ex.surfaces([("area", "zone"), ("floor", "lift"), ("age", "area")]).plot,
    "pairs": lambda ex: ex.pairs(["area", "zone", "age"]).plot,
    "zen": lambda ex: ex.zen(["age", "area", "zone", "floor", "lift"]).plot,
    "dependence": lambda ex: ex.shapley().dependence,
    "surrogate": lambda ex: ex.distill().plot,
    "calibration": lambda ex: ex.calibration().plot,
    "diagnostics": lambda ex: ex.diagnose().plot,
    "differences": lambda ex: both(ex).shapley().differences().plot,
    "compared curves": lambda ex: both(ex).partial_dependence().plot,
    "compared Shapley": lambda ex: both(ex).shapley().plot,
    "compared importance": lambda ex: both(ex).importance().plot,
    "compared selection": lambda ex: both(ex).select(*held_out()).plot,
    "compared pair selection": lambda ex: both(ex).select_interactions(*held_out()).plot,
    "compared vivi": lambda ex: both(ex).vivi().plot,
    "compared calibration": lambda ex: both(ex).calibration(["area", "zone", "age"]).plot,
    "compared diagnostics": lambda ex: both(ex).diagnose(["area", "zone", "age"]).plot,
    "compared pairs": lambda ex: both(ex).pairs(["area", "zone", "age"]).plot,
    "compared zen": lambda ex: both(ex).zen(["age", "area", "zone", "floor"]).plot,
}
PLOTS = ONE_PANEL | SEVERAL_PANELS


@cache
def plot_method(name, is_named=False):
    return PLOTS[name](explainer(is_named=is_named))
