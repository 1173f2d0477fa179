"""`interplay importance`, `interactions`, `effects` and `shapley`: one result as a table or a picture."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from interplay.cli.options import InputOptions, input_options, result_options
from interplay.cli.output import PICTURES, TABLES, destination, print_table, say, write_picture, write_table

if TYPE_CHECKING:
    from interplay.cli.loading.study import Study


@dataclass(frozen=True)
class CommandRequest:
    """What a command was asked, as its library method takes it."""

    study: Study
    features: list[str] | None
    options: dict[str, Any]
    is_picture: bool


@dataclass(frozen=True)
class CommandResult:
    result: Any
    table: Callable[[], Any]
    draw: Callable[[], Any]


def _deliver(
    answer: Callable[[CommandRequest], CommandResult],
    inputs: InputOptions,
    output: Path | None,
    features: tuple[str, ...],
    **options: Any,
) -> None:
    with destination(output, TABLES + PICTURES, inputs) if output else nullcontext() as path:
        from interplay.cli.loading.roles import open_study

        study = open_study(inputs)
        is_picture = path is not None and path.suffix.lower() in PICTURES
        request = CommandRequest(
            study, study.features(features), options | {"target": study.target}, is_picture
        )
        say(f"Computing on {len(study.rows):,} rows")
        found = answer(request)
        for note in found.result.info.notes:
            study.log.add(note)
        say(_caption(found.result))
        if path is None:
            print_table(_with_data_rows(found.table(), study))
        elif is_picture:
            write_picture(found.draw, path)
        else:
            write_table(_with_data_rows(found.table(), study), path)


def _caption(result: Any) -> str:
    """Say what the numbers are in terms of, which a bare table does not."""
    first = next(iter(result.results.values())) if hasattr(result, "results") else result
    measure = f"{first.label}; " if hasattr(first, "label") else ""
    return f"Values: {measure}{result.info.summary()}"


def _with_data_rows(table: Any, study: Study) -> Any:
    """Number the rows as the file does. Results count only the explained rows."""
    return table.assign(row=study.rows[table["row"]]) if "row" in table else table


def _by_segment(request: CommandRequest, ask: Callable[[Any], Any]) -> CommandResult:
    """Ask the same of each segment's rows, for results that have no segments of their own."""
    from interplay.cli.loading.study import one_or_compared

    study = request.study
    if study.segments is None:
        result = ask(study.explainer)
        return CommandResult(result, result.to_frame, result.plot)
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

    return CommandResult(result, table, result.plot)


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
def importance(inputs: InputOptions, kind: str, loss: str | None, repeats: int | None, **shared: Any) -> None:
    """How much each feature of DATA matters."""

    def answer(request: CommandRequest) -> CommandResult:
        options = request.options | {"features": request.features, "loss": loss, "n_repeats": repeats}
        found = _by_segment(request, lambda explainer: explainer.importance(kind, **options))
        return replace(found, table=lambda: _most_important_first(found.table()))

    _deliver(answer, inputs, **shared)


def _most_important_first(table: Any) -> Any:
    """Sort within each model and segment. A feature's targets stay together."""
    blocks = [name for name in ("model", "segment") if name in table]
    block = table.groupby(blocks, sort=False).ngroup() if blocks else 0
    strength = table.groupby([*blocks, "feature"])["importance"].transform("mean")
    keys = table.assign(block=block, weakness=-strength)
    return table.loc[keys.sort_values(["block", "weakness"], kind="stable").index]


@click.command()
@click.option("--normalize", is_flag=True, help="As a share of the pair's joint effect.")
@result_options
@input_options
def interactions(inputs: InputOptions, **shared: Any) -> None:
    """How strongly each pair of features interacts: Friedman's H."""

    def answer(request: CommandRequest) -> CommandResult:
        return _by_segment(
            request, lambda explainer: explainer.interactions(request.features, **request.options)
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
    inputs: InputOptions, method: str, points: int | None, curves: int, center: bool, **shared: Any
) -> None:
    """How the prediction changes with each feature."""

    def answer(request: CommandRequest) -> CommandResult:
        explainer, features, options = request.study.explainer, request.features, request.options
        if method == "ale":
            found = _by_segment(request, lambda explainer: explainer.ale(features, n_bins=points, **options))
        else:
            options = options | {"by": request.study.segments, "center": center}
            options |= {"grid_resolution": points} if points else {}
            if method == "ice":
                result = explainer.ice(features, n_curves=curves, **options)
                found = CommandResult(result, lambda: _individual_curves(result), result.plot)
            else:
                result = explainer.partial_dependence(features, **options)
                found = CommandResult(result, result.to_frame, result.plot)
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
def shapley(inputs: InputOptions, rows: tuple[int, ...], plot: str, **shared: Any) -> None:
    """Each feature's share of each row's prediction."""
    if plot == "waterfall" and len(rows) != 1:
        raise click.UsageError("--plot waterfall draws one row. Choose it with --row.")
    if plot != "dependence" and (len(inputs.models) > 1 or inputs.segment or shared["features"]):
        raise click.UsageError(f"--plot {plot} draws all features of one --model, without --segment.")

    def answer(request: CommandRequest) -> CommandResult:
        study, features = request.study, request.features
        result = study.explainer.shapley(rows=study.places(rows) if rows else None, **request.options)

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

        return CommandResult(result, table, draw)

    _deliver(answer, inputs, **shared)
