"""Predictions that can fairly be compared with the response, as far as the model tells which rows it has seen."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from interplay.context.context import Context
from interplay.context.query import Query
from interplay.models import OutOfBag, Output
from interplay.notes import Note, Topic

RowKind = Literal["held out", "out of fold", "out of bag", "training", "unknown"]


def kind_of_rows(context: Context, bag: OutOfBag | None) -> RowKind:
    """How the rows stand to the model that predicts them, given the out-of-bag rows that are used."""
    if context.all_rows.fold is not None:
        return "out of fold"
    if bag is not None:
        return "out of bag"
    if context.is_training_data is None:
        return "unknown"
    return "training" if context.is_training_data else "held out"


def without_rows_in_every_bag(query: Query, bag: OutOfBag | None) -> Query:
    return query if bag is None else query.over(query.rows.where(bag.mask.any(axis=0)[query.rows.numbers]))


@dataclass(frozen=True)
class FairPredictions:
    """The predictions of a query's rows, which are out of bag where those are a forest's training rows."""

    query: Query
    values: np.ndarray
    kind: RowKind

    @classmethod
    def of(cls, query: Query, output: Output) -> "FairPredictions":
        bag = query.context.out_of_bag
        query = without_rows_in_every_bag(query.in_memory(), bag)
        return cls(query, query.engine.predict(query.rows, output, bag), kind_of_rows(query.context, bag))

    @property
    def notes(self) -> tuple[Note, ...]:
        topic = {"training": Topic.TRAINING_ROWS, "out of bag": Topic.OUT_OF_BAG}.get(self.kind)
        return () if topic is None else (Note(topic),)
