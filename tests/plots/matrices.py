"""Matrices to draw, and a way to find what was drawn."""

import numpy as np
from matplotlib.axes import Axes

from interplay.results.info import Info
from interplay.results.vivi import Vivi

AWKWARD_NAMES = ["$5 to $10", "_private", "two\nlines", "площадь", r"$\frac{$", "50%"]


def long_names(count):
    return [f"customer_account_{place}_balance_averaged_over_twelve_months" for place in range(count)]


def example(count, names=None, classes=(), marks=False):
    """A few strong features and pairs among many weak ones."""
    rng = np.random.default_rng(count)
    shape = (count, count, max(len(classes), 1))
    strength = rng.random((count, 1, shape[2])) ** 2
    values = rng.random(shape) ** 3 * np.sqrt(strength * strength.swapaxes(0, 1))
    values = (values + values.swapaxes(0, 1)) / 2
    values[np.diag_indices(count)] = 5 * strength[:, 0]
    values = values if classes else values[..., 0]
    extras = {}
    if classes:
        extras["info"] = Info(targets=classes, labels=tuple(f"probability of {name}" for name in classes))
    if marks:
        values[-1] = values[:, -1] = np.nan
        association = np.eye(count)
        association[0, 1] = association[1, 0] = 0.7
        extras |= {"association": association, "uncertain": values < 0.01}
    return Vivi(
        values,
        names,
        importance_label="Importance: rise in RMSE",
        interaction_label="Interaction: H (log-odds)",
        caption="Importance on 350 out-of-bag rows. H exact on 350 rows.",
        **extras,
    )


def artist(ax, gid):
    (found,) = [child for child in ax.get_children() if child.get_gid() == gid]
    return found


def bars(figure):
    """The colour bars' Axes, by their label."""
    return {ax.get_ylabel(): ax for ax in figure.findobj(Axes) if ax.get_label() == "<colorbar>"}


def caption(ax):
    [found] = ax.figure.findobj(lambda part: part.get_gid() == "caption")
    return found.get_text()
