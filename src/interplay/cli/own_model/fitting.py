"""Fit the command line's own model, once or on each fold, and say what was kept.

Each fit chooses its form within its own training rows, so the rows that are explained have chosen nothing.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from interplay.cli.loading.refitting import Refitted, folds_for
from interplay.cli.loading.study import BoundModel
from interplay.cli.options import InputOptions
from interplay.cli.output import MessageLog, say
from interplay.cli.own_model.choice import Choice, as_columns, choose, constant_of, predictions_of, row_losses
from interplay.cli.own_model.columns import learnable_features
from interplay.cli.own_model.nothing_learned import NothingLearned
from interplay.cli.own_model.sample import LearningRows, Split, shuffled_folds
from interplay.context.cross_validation import FittedFolds, TrainingData
from interplay.data.intake import as_table
from interplay.methods.losses.named import LOSSES
from interplay.models import adapt
from interplay.wording import in_words, number

_HELD_OUT_PARTS = 4
_FEWEST_ROWS, _FEWEST_GROUPS = 20, 10
_LOSS_NAMES = {
    "squared_error": "mean squared error",
    "poisson": "Poisson deviance",
    "gamma": "gamma deviance",
    "log_loss": "log loss",
}
_SCALES = {
    "squared_error": "",
    "poisson": " in the log",
    "gamma": " in the log",
    "log_loss": " in the log-odds",
}
_REASONS = {
    "additive": "An additive model was kept, because it beat a constant, and adding interactions did not clearly "
    "help. So its effects add up{scale}, and it has no interaction to show.",
    "full": "A full model was kept, because it clearly beat a constant and a model that is additive{scale}.",
}


def fit_own_model(
    sample: LearningRows, y: pd.Series, keep: Collection[str], inputs: InputOptions, log: MessageLog
) -> BoundModel:
    """The model with the rows to explain, which it has not seen. Raises `NothingLearned` for a constant."""
    _check_size(sample)
    labels = sample.y if sample.classifies else None
    splits = (
        folds_for(len(y), labels, sample.groups, inputs) if inputs.cv else [_one_split(sample, inputs.seed)]
    )
    _check_variation(sample, splits, y.name)
    trained = np.unique(np.concatenate([train for train, _ in splits]))
    sample = replace(sample, X=learnable_features(sample.X, y.index.to_numpy()[trained], keep, log))

    say(f"Choosing a model for {len(trained):,} rows of {sample.X.shape[1]} features")
    choices: list[Choice] = []
    for train, _ in splits:  # refits have a mean only on one link
        choices.append(choose(sample.take(train), inputs.seed, choices[0].loss if choices else None))
    if 2 * sum(choice.form == "constant" for choice in choices) > len(choices):
        raise NothingLearned(*_nothing_learned(choices, y.name, len(splits[0][0])), log.shareable)
    models = [
        sample.take(train).fit(one.estimator()) for one, (train, _) in zip(choices, splits, strict=True)
    ]

    log.add(
        f"No model was given, so histogram boosting was fitted to {'classify' if sample.classifies else 'predict'} "
        f"{y.name!r} on {_rows_in_words(splits)}, {_quality(sample, splits, models, choices[0].loss)}."
    )
    log.add(_reason(choices))
    if not inputs.cv:
        X = sample.X.iloc[splits[0][1]]
        return BoundModel(adapt(models[0], as_table(X)), X, y[X.index])
    folds = FittedFolds(models, [train for train, _ in splits], [held_out for _, held_out in splits])
    refitted = Refitted(folds, TrainingData.of(sample.X, y, sample.weights, None, None, None), adapt)
    return BoundModel(refitted.first_model(), sample.X, y, refitted)


def _check_size(sample: LearningRows) -> None:
    counted = sample if sample.weights is None else sample.take(np.flatnonzero(sample.weights))
    if (n_rows := len(counted.y)) < _FEWEST_ROWS:
        raise ValueError(
            f"{n_rows} rows are too few to fit a model to. Give {_FEWEST_ROWS}, or pass --model."
        )
    if counted.groups is not None and (n_groups := len(np.unique(counted.groups))) < _FEWEST_GROUPS:
        raise ValueError(
            f"{n_groups} --groups are too few to choose a model on some and test it on others. "
            f"Give {_FEWEST_GROUPS}, or pass --model."
        )


def _check_variation(sample: LearningRows, splits: list[Split], response: Any) -> None:
    if len(pd.unique(sample.y)) < 2:
        raise ValueError(f"{response!r} has the same value in every row. Choose another --response.")
    if sample.weights is not None and not all(sample.weights[rows].any() for one in splits for rows in one):
        raise ValueError(
            "The rows that are held out all have a --weight of 0. Leave such rows out of the file."
        )


def _one_split(sample: LearningRows, seed: int) -> Split:
    n_rows, labels = len(sample.y), sample.y if sample.classifies else None
    if sample.groups is not None:
        for train, held_out in shuffled_folds(n_rows, _HELD_OUT_PARTS, labels, sample.groups, seed):
            if labels is None or set(labels[held_out]) <= set(labels[train]):
                return train, held_out
        raise ValueError("Some classes lie in one group, so they cannot be held out. Choose other --groups.")
    size = max(round(n_rows / _HELD_OUT_PARTS), 1 if labels is None else len(set(labels)))
    train, held_out = train_test_split(np.arange(n_rows), test_size=size, stratify=labels, random_state=seed)
    return np.sort(train), np.sort(held_out)


def _rows_in_words(splits: list[Split]) -> str:
    n_train, n_held_out = map(len, splits[0])
    if len(splits) == 1:
        return f"{n_train:,} rows. The results describe that model on the {n_held_out:,} held-out rows"
    return f"each of {len(splits)} folds. The results describe those refits on the rows that each did not see"


def _quality(sample: LearningRows, splits: list[Split], models: list[Any], loss: str) -> str:
    """How well the held-out rows are predicted, beside the constant that the training rows give."""
    rows = np.concatenate([held_out for _, held_out in splits])
    actual = as_columns(sample.y[rows], np.unique(sample.y) if sample.classifies else None)
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    predictions = np.concatenate(
        [predictions_of(model, sample.take(one)) for model, (_, one) in zip(models, splits, strict=True)]
    )
    constants = np.concatenate([constant_of(sample.take(train), len(one)) for train, one in splits])
    own, plain = (
        np.average(row_losses(loss, actual, one), weights=weights) for one in (predictions, constants)
    )
    words = f"where the {_LOSS_NAMES[loss]} is {number(own)} against a constant's {number(plain)}"
    if not own < plain:
        return f"{words}. These rows do not confirm that anything was learned"
    if not sample.classifies:
        return f"{words} ({'R' if loss == 'squared_error' else 'D'} squared {1 - own / plain:.2f})"
    occurs = weights @ actual > 0
    if occurs.sum() < 2:
        return words
    misses = LOSSES["auc"].measure(actual[:, None, occurs], predictions[:, None, occurs], weights)
    return f"{words} ({'AUC' if actual.shape[1] == 2 else 'mean AUC of the classes'} {1 - misses.mean():.2f})"


def _reason(choices: list[Choice]) -> str:
    kept, scale = Counter(choice.form for choice in choices), _SCALES[choices[0].loss]
    if len(kept) == 1:
        reason = _REASONS[choices[0].form].format(scale=scale)
    else:
        counts = in_words([f"{form} in {count}" for form, count in kept.most_common()])
        reason = f"The refits disagree on the simplest model that suffices{scale}: it is {counts}."
    return f"{reason} That was decided by cross-validation within the training rows."


def _nothing_learned(choices: list[Choice], response: Any, n_train: int) -> tuple[str, str]:
    """The finding, and its evidence."""
    constants = [choice for choice in choices if choice.form == "constant"]
    constant, additive, full = map(number, np.mean([list(one.losses.values()) for one in constants], axis=0))
    where = f"{n_train:,} training rows"
    if len(choices) > 1:
        where = f"the training rows of {len(constants)} of the {len(choices)} folds"
    return (
        f"No model predicted {response!r} clearly better than a constant, so there is nothing to explain.",
        f"Cross-validated within {where}, the {_LOSS_NAMES[choices[0].loss]} is {constant} for a constant, "
        f"{additive} for additive boosting and {full} for boosting with interactions. "
        "More rows or other features may yet show an effect.",
    )
