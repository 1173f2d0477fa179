"""Choosing what to show, and saying below the figure what is shown and what is left out."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from interplay.errors import check_count, unknown
from interplay.notes import Topic
from interplay.plots.core import text
from interplay.plots.core.feature_axis import FeatureAxis
from interplay.results.curves import METHOD_NAMES
from interplay.results.info import Info
from interplay.wording import number

Item = TypeVar("Item")


def strongest(ranked: Sequence[Item], top: int, what: str) -> tuple[list[Item], str]:
    """The first `top`, and a sentence if that leaves some out. `what` is such as "strongest features"."""
    shown = list(ranked[: check_count("top", top)])
    adjective, noun = what.rsplit(" ", 1)
    return shown, f"The {len(shown)} {adjective} of {len(ranked)} {noun}." if len(shown) < len(ranked) else ""


def source(method: str, info: Info) -> str:
    """How a result was computed, such as "Partial dependence over a sample of 500 rows."."""
    if method == "approx":
        return f"{METHOD_NAMES[method]}, from one typical row."
    rows = f"held-out rows, as a mean over {info.n_refits} refits" if info.n_refits else "rows"
    return f"{METHOD_NAMES[method]} over {'' if info.exact else 'a sample of '}{info.n_rows:,} {rows}."


def intervals(marks: str, info: Info) -> str:
    """What the bands or bars mean."""
    return f"{marks}: 95% intervals{' for the mean over training sets' if info.n_refits else ''}."


def influence_label(output: str) -> str:
    return f"influence on {output}"


def value_label(label: str, method: str, centred: bool = False) -> str:
    """The name of the values that a method gives for the output `label`."""
    if method == "ale":
        return f"effect on {label} (ALE)"
    if method == "approx":
        return f"{label} (centred, approximate)" if centred else f"{label} (approximate)"
    return f"{label} (centred)" if centred else label


def axis_notes(axes: Iterable[FeatureAxis], info: Info) -> list[str]:
    """Sentences on the features whose rare levels are left out, or whose axes are not linear."""
    sentences, warped = [], dict[str, dict[str, None]]()
    for axis in axes:
        name, n_shown = text.shorten([info.naming.name(axis.feature)])[0], len(axis.levels)
        if any(note.topic is Topic.COMMONEST_LEVELS and axis.feature in note.columns for note in info.facts):
            sentences.append(f"{name}: only the {n_shown} commonest levels.")
        elif axis.n_hidden:
            sentences.append(f"{name}: the {n_shown} commonest of {n_shown + axis.n_hidden} levels.")
        if axis.warp:
            scale = (
                "Log scale" if axis.warp.kind == "log" else f"Log scale away from {number(axis.warp.centre)}"
            )
            warped.setdefault(scale, {})[name] = None
    return [*sentences, *(f"{scale}: {', '.join(names)}." for scale, names in warped.items())]


def renamed(condition: str, features: Iterable[str], info: Info) -> str:
    """A rule or a split in words, with the features under the names to show, shortened."""
    features = list(features)
    shown = dict(zip(features, text.shorten(map(info.naming.name, features)), strict=True))
    # A name begins a clause or follows a lower limit, and a comparison follows it. Elsewhere it is a level.
    names = "|".join(map(re.escape, features))
    pattern = rf"(^|\(| and | or | < )({names})(?= (?:is|has|>|\u2264) )"
    return re.sub(pattern, lambda found: found[1] + shown[found[2]], condition)


def join(*sentences: str) -> str:
    """One caption from sentences, leaving out the empty and the repeated."""
    return " ".join(dict.fromkeys(filter(None, sentences)))


def chosen(
    ranked: Sequence[str], features: Any, top: int | None, what: str, info: Info, ax: Any, usual: int = 0
) -> tuple[list[str], str]:
    """The features named, or else the first of the `ranked`; and a sentence if that leaves some out."""
    if features is None:
        usual = usual or (6 if info.has_output_axis else 12)
        names, cut = strongest(ranked, usual if top is None else top, what)
        if ax is not None and set(names) <= set(info.asked):  # the user's Axes stand in the user's order
            names.sort(key=info.asked.index)
        return names, cut
    names = [str(name) for name in ([features] if np.isscalar(features) else features)]
    for name in names:
        if name not in ranked:
            raise unknown("features", name, "a feature of this result", ranked)
    if not names:
        raise ValueError("features is empty. Name at least one, or leave it out to draw the most important.")
    return strongest(names, len(names) if top is None else top, "first features")
