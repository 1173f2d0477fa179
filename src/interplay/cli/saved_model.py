"""Give a loaded model the data's columns and class labels in the form in which it was fitted."""

from collections.abc import Collection, Sequence

import pandas as pd

from interplay.cli.fitted_columns import FittedColumns
from interplay.cli.messages import Notes
from interplay.cli.reading.source import Source
from interplay.cli.spelling import folded, matching_label, respelled
from interplay.errors import listing
from interplay.models import Model


def features_for(
    fitted: FittedColumns, source: Source, roles: Collection[str], segment: str | None, notes: Notes
) -> pd.DataFrame:
    """`roles` are the columns, such as the response, that a model without column names is not given."""
    if fitted.names:
        found = {name: respelled(name, source.names) for name in fitted.names}
        if absent := [name for name, own in found.items() if own is None]:
            raise ValueError(
                f"{source.file} lacks {listing(absent)}, which the model was fitted on. "
                f"Add or rename columns; it has {listing(source.names)}."
            )
        columns = {name: own for name, own in found.items() if own is not None}
    else:
        names = [name for name in source.names if name not in roles]
        if segment in names and fitted.width == len(names) - 1:
            names.remove(segment)
        if fitted.width not in (None, len(names)):
            raise ValueError(
                f"The model takes {fitted.width} columns and has no names for them, but {source.file} offers "
                f"{len(names)}: {listing(names)}. Leave out the others with --drop."
            )
        if fitted.width is not None:
            notes.add(f"A model without column names was given these, in this order: {listing(names)}.")
        columns = dict(zip(names, names, strict=True))
    levels = fitted.text_levels
    return pd.DataFrame(
        {
            name: source.levels(own, levels[place]) if place in levels else source.numbers(own)
            for place, (name, own) in enumerate(columns.items())
        }
    )


def class_column(
    model: Model, y: pd.Series, stated: Sequence[str], source: Source, notes: Notes
) -> pd.Series:
    """The response in a classifier's labels. A model that only numbers its classes is given the data's."""
    labels = sorted(y.unique().tolist(), key=lambda label: (isinstance(label, str), label))
    is_numbered = [str(target) for target in model.targets] == [str(k) for k in range(len(model.targets))]
    if is_numbered and stated:
        if len(stated) != len(model.targets) or len(set(stated)) != len(stated):
            raise ValueError(f"--classes must name the model's {len(model.targets)} classes, each once.")
        found = {text: matching_label(text, labels) for text in stated}
        model.targets = tuple(text if label is None else label for text, label in found.items())
    elif is_numbered and len(model.targets) == 2 and [folded(label) for label in labels] == ["no", "yes"]:
        notes.add(f"The model's class 1 was taken to be {labels[1]!r}. If it is not, pass --classes.")
        model.targets = tuple(labels)
    own = {label: matching_label(str(label), model.targets) for label in labels}
    for label in (label for label in labels if own[label] is None):
        problem = f"is none of the model's classes ({listing(model.targets)}). "
        if is_numbered and not stated:
            problem += (
                "The file keeps no labels, so list them in the model's order; if it was fitted on the labels "
                f"themselves, that is --classes {','.join(map(str, labels[:12]))!r}"
            )
        else:
            problem += "Correct it, or check --response"
        raise source.refusal(str(y.name), (y == label).idxmax(), label, problem)
    return y.astype(object).map(own)
