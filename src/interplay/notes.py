"""What a reader should know about a result, held as facts and put into words only when shown."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from interplay.errors import listing


class Topic(Enum):
    """What a note can say. In each sentence {0}, {1}, ... stand for the note's `details`."""

    COLUMNS_LEFT_OUT = "Left out of X, because the model does not take them: {columns}"
    CONSTANT_LEFT_OUT = "Left out of X, because it is the model's constant: {columns}"
    UNSEEN_LEVELS = "Levels of {columns} new to the model count as missing"
    UNSEEN_LEVELS_PASSED = "Levels of {columns} are new to the model, which treats them by a rule of its own"
    NAMES_NOT_MATCHED = "The model stores other column names than those of X, so it gets X as it is"
    NO_OUT_OF_BAG = "Every row is predicted by the whole model, even if it is a training row: {0}"
    TRAINING_ROWS = (
        "The model was fitted on these rows, so it fits them better than new ones, and noise that it has learned "
        "looks important. Use rows that it never saw, or refits"
    )
    OUT_OF_BAG = "These are the training rows, so each is predicted by the trees that never saw it"
    TREES_NOT_READ = "The predict engine was used: {0}"
    INFINITE_VALUES = "{columns} is infinite in {0:.2%} of the rows; its grid spans the others"
    COMMONEST_LEVELS = "{columns} has {0:,} levels; the {1} commonest are used"
    TYPICAL_ROW = "Approximate: computed from one typical row, not averaged over the data"
    STRONGEST_CURVES = "These are the {0} of {1} features with the strongest curves"
    PAIRS_SCREENED = (
        "Only the {0} features that interact most were paired; other pairs are NaN. "
        "Name features to choose them"
    )
    USED_FEATURES = "Only {0:,} of {1:,} features are listed, because the model uses none of the others"
    STRONGEST_FEATURES = (
        "Only {0:,} of {1:,} features are covered, chosen by how far shuffling each moves the predictions "
        "of a sample. Ask for others by name"
    )
    FEATURES_POOLED = "{0:,} features play as one, {1!r}. Name any of them in groups to get its own value"
    ROUGH_LIMITS = (
        "The surface is not known to change in one step at a limit on {columns}, so the rules and their "
        "fidelity hold only at the grid's points"
    )
    CHECK_SAMPLED = "{0} was checked on a sample of {1:,} rows"
    DASK_SAMPLED = "This rests on a sample of the Dask frame's {0:,} rows"
    EXPLAINED_ROWS_SAMPLED = "A sample of {0:,} of {1:,} rows is explained; see `rows`"
    BACKGROUND_SAMPLED = "The background is a sample of {0:,} of {1:,} rows"
    ADJUSTED_FOR_SOME = "The tests adjust for only the {0:,} features on which the model relies most"
    TRAINING_ROWS_UNKNOWN = (
        "The model may have learned from these rows, so the tests take no direction from it"
    )
    BUDGET_SPENT = "{0:,} rows used up the budget of {1:,} predictions before reaching the tolerance"


@dataclass(frozen=True)
class Note:
    """One fact about a result. Code decides by these fields, and only people read `str(note)`.

    Attributes
    ----------
    details : the counts and reasons that the topic's sentence asks for. Never a value from the data.
    columns : the columns of X that it is about.
    quoted : values from the data, listed after the sentence.
    source : the model or segment that it is about, where results are compared.

    Examples
    --------
    >>> print(Note(Topic.COMMONEST_LEVELS, (1200, 500), columns=("town",)))
    'town' has 1,200 levels; the 500 commonest are used.
    """

    topic: Topic
    details: tuple[Any, ...] = ()
    columns: tuple[str, ...] = ()
    quoted: tuple[Any, ...] = ()
    source: str = ""

    def __str__(self) -> str:
        sentence = self.topic.value.format(*self.details, columns=listing(self.columns))
        if self.quoted:
            sentence += f": {listing(self.quoted)}"
        return f"{self.source}: {sentence}." if self.source else f"{sentence}."
