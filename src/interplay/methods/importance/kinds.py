"""Hand a request for importance to its kind, with the options that the kind takes."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from interplay.context.context import Context
from interplay.errors import listing, unknown
from interplay.methods.importance.of_curves import curve_importance
from interplay.methods.importance.of_trees import competing_importance, impurity_importance, own_importance
from interplay.methods.importance.per_tree import oob_importance
from interplay.methods.importance.permutation import permutation_importance
from interplay.methods.shapley.explain import shapley_importance
from interplay.results.importance import Importance

_KINDS: dict[str, Callable[..., Importance]] = {
    "permutation": permutation_importance,
    "shapley": shapley_importance,
    "oob": oob_importance,
    "impurity": impurity_importance,
    "competing": competing_importance,
    "pd": curve_importance,
}


def options_of(context: Context, kind: str) -> list[str]:
    return _options(_method(context, kind))


def _options(method: Callable[..., Importance]) -> list[str]:
    parameters = inspect.signature(method).parameters.values()
    return [p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.name != "name"]


def importance(
    context: Context, kind: str, features: Any, groups: Any, shared: dict[str, Any], options: dict[str, Any]
) -> Importance:
    """`shared` holds scale, target and max_rows, which kinds that describe the training have no use for."""
    method = _method(context, kind)
    accepted = _options(method)
    given = {name: value for name, value in options.items() if value is not None}
    if strangers := [
        name
        for name in (*given, *(["target"] if shared["target"] is not None else []))
        if name not in accepted
    ]:
        raise ValueError(
            f"Importance of kind {kind!r} takes no {listing(strangers)}. Its options are {listing(accepted)}."
        )
    given |= {name: value for name, value in shared.items() if name in accepted}
    return method(context, context.players(groups, features), **given)


def _method(context: Context, kind: str) -> Callable[..., Importance]:
    if kind in _KINDS:
        return _KINDS[kind]
    own = context.model.own_importances()
    if kind not in own:
        raise unknown("kind", kind, "a kind of importance of this model", [*_KINDS, *own])
    return partial(own_importance, name=kind)
