"""`interplay importance`, `interactions`, `effects` and `shapley`: one result as a table or a picture."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from interplay.cli.inputs import Inputs
from interplay.cli.messages import say
from interplay.cli.options import input_options, result_options
from interplay.cli.output import PICTURES, TABLES, destination, print_table, write_picture, write_table

if TYPE_CHECKING:
    from interplay.cli.study import Study


@dataclass(frozen=True)
class Question:
    """What a command was asked, as its library method takes it."""

    study: Study
    features: list[str] | None
    options: dict[str, Any]
    is_picture: bool


@dataclass(frozen=True)
class Answer:
    result: Any
    table: Callable[[], Any]
    draw: Callable[[], Any]


def _deliver(
    answer: Callable[[Question], Answer],
    inputs: Inputs,
    output: Path | None,
    features: tuple[str, ...],
    **options: Any,
) -> None:
    with destination(output, TABLES + PICTURES, inputs) if output else nullcontext() as path:
        from interplay.cli.assembly import open_study

        study = open_study(inputs)
        is_picture = path is not None and path.suffix.lower() in PICTURES
        question = Question(study, study.features(features), options | {"target": study.target}, is_picture)
        say(f"Computing on {len(study.rows):,} rows")
        found = answer(question)
        for note in found.result.info.notes:
            study.notes.add(note)
        say(_caption(found.result))
        if path is None:
            print_table(_with_data_rows(found.table(), study))
        elif is_picture:
            write_picture(found.draw, path)
        else:
            write_table(_with_data_rows(found.table(), study), path)


def _caption(result: Any) -> str:
    """A bare table does not say what its numbers are in terms of."""
    first = next(iter(result.results.values())) if hasattr(result, "results") else result
    measure = f"{first.label}; " if hasattr(first, "label") else ""
    return f"Values: {measure}{result.info.summary()}"


def _with_data_rows(table: Any, study: Study) -> Any:
    """Results count the explained rows, which may be only some of the file's."""
    return table.assign(row=study.rows[table["row"]]) if "row" in table else table


def _by_segment(question: Question, ask: Callable[[Any], Any]) -> Answer:
    """For results that have no segments of their own: the same question of each segment's rows."""
    from interplay.cli.study import one_or_compared

    study = question.study
    if study.segments is None:
        result = ask(study.explainer)
        return Answer(result, result.to_frame, result.plot)
    explainers, segment_of, model_of = {}, {}, {}
    for segment, part in study.in_segments().items():
        for model, explainer in part.explainers.items():
            name = f"{model}, {segment}" if len(study.models) > 1 else segment
            explainers[name], segment_of[name], model_of[name] = explainer, segment, model
    result = ask(one_or_compared(explainers))

    def table() -> Any:
        frame = result.to_frame()
        names = frame.pop("model") if "model" in frame else list(explainers) * len(frame)
        frame.insert(0, "segment", [segment_of[name] for name in names])
        if len(study.models) > 1:
            frame.insert(0, "model", [model_of[name] for name in names])
        return frame

    return Answer(result, table, result.plot)


@click.command()
@click.option(
    "--kind",
    default="permutation",
    show_default=True,
    metavar="KIND",
    help="permutation, shapley, pd, impurity, oob, competing, or a model's own, such as gain.",
)
@click.option("--loss", metavar="NAME", help="For permutation: rmse, mae, log_loss, auc, poisson, ...")
@click.option("--repeats", type=click.IntRange(1), metavar="N", help="Shuffles of each feature.")
@result_options
@input_options
def importance(inputs: Inputs, kind: str, loss: str | None, repeats: int | None, **shared: Any) -> None:
    """How much each feature of DATA matters."""

    def answer(question: Question) -> Answer:
        options = question.options | {"features": question.features, "loss": loss, "n_repeats": repeats}
        found = _by_segment(question, lambda explainer: explainer.importance(kind, **options))
        return replace(found, table=lambda: _most_important_first(found.table()))

    _deliver(answer, inputs, **shared)


def _most_important_first(table: Any) -> Any:
    """Within each model and segment. A feature's targets stay together."""
    blocks = [name for name in ("model", "segment") if name in table]
    block = table.groupby(blocks, sort=False).ngroup() if blocks else 0
    strength = table.groupby([*blocks, "feature"])["importance"].transform("mean")
    keys = table.assign(block=block, weakness=-strength)
    return table.loc[keys.sort_values(["block", "weakness"], kind="stable").index]


@click.command()
@click.option("--normalize", is_flag=True, help="As a share of the pair's joint effect.")
@result_options
@input_options
def interactions(inputs: Inputs, **shared: Any) -> None:
    """How strongly each pair of features interacts: Friedman's H."""

    def answer(question: Question) -> Answer:
        return _by_segment(
            question, lambda explainer: explainer.interactions(question.features, **question.options)
        )

    _deliver(answer, inputs, **shared)


@click.command()
@click.option(
    "--method",
    type=click.Choice(["pd", "ice", "ale"]),
    default="pd",
    show_default=True,
    help="Partial dependence, single rows' curves, or accumulated local effects.",
)
@click.option("--points", type=click.IntRange(2), metavar="N", help="Grid points, or bins for ale.")
@click.option("--curves", type=click.IntRange(1), metavar="N", default=100, help="Rows to draw for ice.")
@click.option("--center", is_flag=True, help="Start pd and ice curves at 0.")
@result_options
@input_options
def effects(
    inputs: Inputs, method: str, points: int | None, curves: int, center: bool, **shared: Any
) -> None:
    """How the prediction changes with each feature."""

    def answer(question: Question) -> Answer:
        explainer, features, options = question.study.explainer, question.features, question.options
        if method == "ale":
            found = _by_segment(question, lambda explainer: explainer.ale(features, n_bins=points, **options))
        else:
            options = options | {"by": question.study.segments, "center": center}
            options |= {"grid_resolution": points} if points else {}
            if method == "ice":
                result = explainer.ice(features, n_curves=curves, **options)
                found = Answer(result, lambda: _individual_curves(result), result.plot)
            else:
                result = explainer.partial_dependence(features, **options)
                found = Answer(result, result.to_frame, result.plot)
        return replace(found, draw=lambda: found.result.plot(features))

    _deliver(answer, inputs, **shared)


def _individual_curves(result: Any) -> Any:
    import pandas as pd

    if not hasattr(result, "results"):
        return result.to_frame(individual=True)
    frames = {name: own.to_frame(individual=True) for name, own in result.items()}
    return pd.concat(frames, names=["model"]).reset_index("model").reset_index(drop=True)


@click.command()
@click.option(
    "--row",
    "rows",
    type=click.IntRange(0),
    metavar="N",
    multiple=True,
    help="Explain only this data row, counted from 0. Repeatable.",
)
@click.option(
    "--plot",
    type=click.Choice(["dependence", "beeswarm", "waterfall"]),
    default="dependence",
    show_default=True,
    help="The picture to draw. A waterfall needs one --row.",
)
@result_options
@input_options
def shapley(inputs: Inputs, rows: tuple[int, ...], plot: str, **shared: Any) -> None:
    """Each feature's share of each row's prediction."""
    if plot == "waterfall" and len(rows) != 1:
        raise click.UsageError("--plot waterfall draws one row. Choose it with --row.")
    if plot != "dependence" and (len(inputs.models) > 1 or inputs.segment or shared["features"]):
        raise click.UsageError(f"--plot {plot} draws all features of one --model, without --segment.")

    def answer(question: Question) -> Answer:
        study, features = question.study, question.features
        result = study.explainer.shapley(rows=study.places(rows) if rows else None, **question.options)

        def table() -> Any:
            frame = result.to_frame()
            if study.segments is not None:
                frame.insert(0, "segment", study.segments.to_numpy()[frame["row"]])
            return frame if features is None else frame[frame["feature"].isin(features)]

        def draw() -> Any:
            if plot != "dependence":
                return getattr(result, plot)()
            first = next(iter(result.values())) if hasattr(result, "results") else result
            by = None if study.segments is None else study.segments.iloc[first.rows]
            return result.dependence(features, by=by)

        return Answer(result, table, draw)

    _deliver(answer, inputs, **shared)
