"""`interplay demo`: a model whose true structure is known."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from interplay.cli.output import say, write_picture
from interplay.datasets import friedman
from interplay.explainer import Explainer
from interplay.files import replacing


def friedman_forest() -> tuple[Any, Any, Any]:
    """A 500-tree forest, and the 350 rows of Friedman's benchmark that it was fitted to."""
    from sklearn.ensemble import RandomForestRegressor

    X, y = friedman()
    return RandomForestRegressor(500, max_features=3, random_state=0).fit(X, y), X, y


@click.command()
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="demo",
    show_default=True,
    help="Folder for the report and the pictures.",
)
def demo(folder: Path) -> None:
    """Fit a forest to Friedman's benchmark and report what it learned."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise click.ClickException(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder."
        ) from None
    say("Fitting 500 trees to 350 rows of y = 10 sin(pi x1 x2) + 20 (x3 - 0.5)^2 + 10 x4 + 5 x5")
    explainer = Explainer(*friedman_forest())
    vivi, importance, interactions = explainer.vivi(), explainer.importance(), explainer.interactions()
    click.echo(f"Most important feature: {importance.top(1)[0]}")
    click.echo(f"Strongest pair: {':'.join(interactions.top(1)[0])}")
    pictures: dict[str, Callable[[], Any]] = {
        "heatmap": vivi.heatmap,
        "network": vivi.network,
        "importance": importance.plot,
        "curves": explainer.ice(n_curves=40).plot,
        "surfaces": explainer.surfaces(interactions.top(3)).plot,
        "pairs": explainer.pairs(sorted(importance.top(5))).plot,
        "zen": explainer.zen().plot,
    }
    for name, draw in pictures.items():
        with replacing(folder / f"{name}.png") as path:
            write_picture(draw, path)
        say(f"Wrote {folder / name}.png")
    with replacing(folder / "report.html") as path:
        explainer.report(path, title="A random forest on Friedman's benchmark")
    say(f"Wrote {folder / 'report.html'}")
