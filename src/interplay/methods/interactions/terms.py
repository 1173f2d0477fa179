"""What each H statistic is the variance of: a signed sum of partial dependence functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

Subset = tuple[int, ...]
Sum = tuple[tuple[Subset, int], ...]  # each PD, by its features in ascending order, with its factor


@dataclass(frozen=True, eq=False)
class Term:
    """One H statistic: the standard deviation of `residual`, divided if normalised by that of `whole`."""

    residual: Sum
    whole: Sum

    @property
    def subsets(self) -> list[Subset]:
        return [subset for subset, _ in (*self.residual, *self.whole)]


def joint(features: Sequence[int]) -> Term:
    """What two or three features do together beyond all smaller sets of them."""
    members = tuple(sorted(features))
    subsets = (subset for size in range(len(members) + 1) for subset in combinations(members, size))
    return Term(
        tuple((subset, (-1) ** (len(members) - len(subset))) for subset in subsets), ((members, 1), ((), -1))
    )


def overall(feature: int, everything: Subset) -> Term:
    """What one feature does together with any others."""
    rest = tuple(j for j in everything if j != feature)
    return Term(((everything, 1), ((feature,), -1), (rest, -1), ((), 1)), ((everything, 1),))


def total(everything: Subset) -> Term:
    """What the features' own curves leave of the model."""
    return Term(
        ((everything, 1), *(((j,), -1) for j in everything), ((), len(everything) - 1)), ((everything, 1),)
    )
