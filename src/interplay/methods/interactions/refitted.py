"""H as a mean over refits."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from interplay.context.query import Query
from interplay.methods.over_folds import critical_value, over_folds, pooled_info
from interplay.results.interactions import Interactions
from interplay.results.strengths import Strengths

_LEAST_ROWS = 10

H = TypeVar("H", Interactions, Strengths)
Options = ParamSpec("Options")


def also_over_refits(
    method: Callable[Concatenate[Query, Options], H],
) -> Callable[Concatenate[Query, Options], H]:
    """Let a method for one model answer for refits too, with the mean of their H and its interval."""

    @wraps(method)
    def answer(query: Query, /, *arguments: Options.args, **options: Options.kwargs) -> H:
        if (folds := query.context.folds) is None:
            return method(query, *arguments, **options)
        if (fewest := folds.held_out.sum(axis=1).min()) < _LEAST_ROWS:
            raise ValueError(
                f"H is a spread over rows, and a fold holds out only {fewest}. Use a cv whose folds hold out "
                f"at least {_LEAST_ROWS}."
            )
        found = over_folds(
            query, lambda fold: method(fold, *arguments, **options), lambda one: [one.by_target.values]
        )
        [values], [errors], results = found.means, found.errors, found.results
        margin, info = critical_value(query) * errors, pooled_info(query, [one.info for one in results])
        own: dict[str, Any] = {"squared": np.mean([one.by_target.squared for one in results], axis=0)}
        if isinstance(results[0], Interactions):
            own["association"] = np.mean([one.association for one in results], axis=0)
        else:
            own["rows"] = f"the held-out rows of {info.n_refits} refits"
        lower, upper = np.maximum(values - margin, 0.0), values + margin
        return replace(
            results[0], values=values, std_error=errors, lower=lower, upper=upper, info=info, **own
        )

    return answer
