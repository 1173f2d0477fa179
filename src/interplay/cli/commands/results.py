"""`interplay importance`, `interactions`, `select`, `effects` and `shapley`: one result as a table or picture."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from interplay.cli.options import InputOptions, input_options, output_option, result_options
from interplay.cli.output import (
    PICTURES,
    TABLES,
    destination,
    print_table,
    printing_to_stderr,
    say,
    write_picture,
    write_table,
)

if TYPE_CHECKING:
    from interplay.cli.loading.study import Study
    from interplay.results.compared import Compared


@dataclass(frozen=True)
class CommandResult:
    """A result for each model and segment by title, their table, and how to draw one result or several."""

    results: Compared[Any]
    table: Callable[[], Any]
    draw: Callable[[Any], Any] = methodcaller("plot")


def _deliver(
    answer: Callable[..., CommandResult],
    columns: list[str],
    inputs: InputOptions,
    output: Path | None,
    features: tuple[str, ...],
    **options: Any,
) -> None:
    """Call `answer(study, features, **options)`, and print or write what it finds.

    A table with nothing to hold has just these `columns`.
    """
    with (
        printing_to_stderr(),
        destination(output, TABLES + PICTURES, inputs) if output else nullcontext() as path,
    ):
        from interplay.cli.loading.roles import open_study
        from interplay.cli.own_model.nothing_learned import NothingLearned

        try:
            study = open_study(inputs)
        except NothingLearned as verdict:
            verdict.deliver(path, columns)
            return
        names = study.features(features)
        say(f"Computing on {len(study.rows):,} rows")
        found = answer(study, names, target=study.target, **options)
        first, *others = found.results.values()
        shown = found.results if others else first
        for note in shown.info.notes:
            study.log.add(note)
        # A bare table does not say what its numbers are in terms of.
        say("Values: " + "; ".join(filter(None, [getattr(first, "label", ""), shown.info.summary()])))
        if path is None:
            table = _for_the_file(found.table(), study)
        elif path.suffix.lower() in PICTURES:
            write_picture(lambda: found.draw(shown), path)
        else:
            write_table(_for_the_file(found.table(), study), path)
    if path is None:
        print_table(table)


def _for_the_file(table: Any, study: Study) -> Any:
    """Number the rows as the file does, where results count only those explained, and name no lone model."""
    table = table.assign(row=study.rows[table["row"]]) if "row" in table else table
    return table if len(study.models) > 1 else table.drop(columns="model")


def _by_segment(study: Study, ask: Callable[[Any], Compared[Any]]) -> CommandResult:
    """Ask the same of each segment's rows, for results that have no segments of their own."""
    import pandas as pd

    from interplay.results.compared import Compared

    if study.segments is None:
        results = ask(study.questions)
        return CommandResult(results, results.to_frame)
    found = {segment: ask(part.questions) for segment, part in study.in_segments().items()}

    def table() -> Any:
        frame = pd.concat({segment: one.to_frame() for segment, one in found.items()}, names=["segment"])
        frame.insert(1, "segment", frame.index.get_level_values("segment"))
        return frame.reset_index(drop=True)

    titled = {
        f"{model}, {segment}" if len(study.models) > 1 else segment: result
        for segment, results in found.items()
        for model, result in results.items()
    }
    return CommandResult(Compared(titled), table)


@click.command()
@click.option(
    "--kind",
    default="permutation",
    show_default=True,
    metavar="KIND",
    help="permutation, shapley, pd, drop (with --cv), impurity, oob, competing, or a model's own, such as gain.",
)
@click.option(
    "--loss", metavar="NAME", help="For permutation and drop: rmse, mae, log_loss, auc, poisson, ..."
)
@click.option("--repeats", type=click.IntRange(1), metavar="N", help="Shuffles of each feature.")
@result_options
@input_options
def importance(inputs: InputOptions, kind: str, loss: str | None, repeats: int | None, **shared: Any) -> None:
    """How much each feature of DATA matters."""
    if kind == "drop" and inputs.cv is None:
        raise click.UsageError("--kind drop fits the model again without each feature. Pass --cv 5.")

    def answer(study: Study, features: list[str] | None, **options: Any) -> CommandResult:
        options |= {"features": features, "loss": loss, "n_repeats": repeats}
        found = _by_segment(study, lambda models: models.importance(kind, **options))
        return replace(found, table=lambda: _most_important_first(found.table()))

    _deliver(answer, ["feature", "importance"], inputs, **shared)


def _most_important_first(table: Any) -> Any:
    """Sort within each model and segment. A feature's targets stay together."""
    blocks = [name for name in ("model", "segment") if name in table]
    block = table.groupby(blocks, sort=False).ngroup()
    strength = table.groupby([*blocks, "feature"])["importance"].transform("mean")
    keys = table.assign(block=block, weakness=-strength)
    return table.loc[keys.sort_values(["block", "weakness"], kind="stable").index]


@click.command()
@click.option("--normalize", is_flag=True, help="As a share of the pair's joint effect.")
@result_options
@input_options
def interactions(inputs: InputOptions, **shared: Any) -> None:
    """How strongly each pair of features interacts: Friedman's H."""

    def answer(study: Study, features: list[str] | None, **options: Any) -> CommandResult:
        return _by_segment(study, lambda models: models.interactions(features, **options))

    _deliver(answer, ["feature_1", "feature_2", "h"], inputs, **shared)


@click.command()
@click.option("--pairs", is_flag=True, help="Test the strongest interactions instead.")
@click.option(
    "--fdr",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.1,
    show_default=True,
    metavar="RATE",
    help="The false discovery rate.",
)
@output_option
@input_options
def select(inputs: InputOptions, pairs: bool, fdr: float, output: Path | None) -> None:
    """The features or pairs that held-out rows confirm.

    DATA must be rows that --model was not fitted to.
    """
    if inputs.response is None:
        raise click.UsageError("The tests are against the response. Name it with --response.")
    if inputs.groups is not None:
        raise click.UsageError(
            "The tests need independent rows. Give one row of each group, without --groups."
        )

    def answer(study: Study, features: None, **options: Any) -> CommandResult:
        def ask(models: Any) -> Compared[Any]:
            return (models.select_interactions if pairs else models.select)(fdr=fdr, **options)

        return _by_segment(study, ask)

    names = ["feature_1", "feature_2"] if pairs else ["feature"]
    _deliver(answer, [*names, "p_value", "q_value", "selected"], inputs, output, features=())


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

    def answer(study: Study, features: list[str] | None, **options: Any) -> CommandResult:
        draw = methodcaller("plot", features)
        if method == "ale":
            return replace(
                _by_segment(study, lambda models: models.ale(features, n_bins=points, **options)), draw=draw
            )
        options |= {"by": study.segments, "center": center, "grid_resolution": points or 50}
        if method == "ice":
            results = study.questions.ice(features, n_curves=curves, **options)
        else:
            results = study.questions.partial_dependence(features, **options)
        return CommandResult(results, lambda: results.to_frame(individual=method == "ice"), draw)

    _deliver(answer, ["feature", "value", "level", "effect"], inputs, **shared)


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

    def answer(study: Study, features: list[str] | None, **options: Any) -> CommandResult:
        results = study.questions.shapley(rows=study.places(rows) if rows else None, **options)

        def table() -> Any:
            frame = results.to_frame()
            if study.segments is not None:
                frame.insert(0, "segment", study.segments.to_numpy()[frame["row"]])
            return frame if features is None else frame[frame["feature"].isin(features)]

        def draw(result: Any) -> Any:
            if plot != "dependence":
                return getattr(result, plot)()
            first = next(iter(results.values()))
            by = None if study.segments is None else study.segments.iloc[first.rows]
            return result.dependence(features, by=by)

        return CommandResult(results, table, draw)

    _deliver(answer, ["row", "feature", "shapley"], inputs, **shared)
