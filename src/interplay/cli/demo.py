"""`interplay demo`: a model whose true structure is known."""

from pathlib import Path
from typing import Any

import click

from interplay.explainer import Explainer


def friedman_forest() -> tuple[Any, Any, Any]:
    """A 500-tree forest, and the 350 rows of Friedman's (1991) benchmark that it was fitted to.

    y = 10 sin(pi x1 x2) + 20 (x3 - 0.5)^2 + 10 x4 + 5 x5 + noise, and x6 to x9 do nothing.
    """
    import pandas as pd
    from sklearn.datasets import make_friedman1
    from sklearn.ensemble import RandomForestRegressor

    values, y = make_friedman1(350, 9, noise=1.0, random_state=1)
    X = pd.DataFrame(values, columns=[f"x{number}" for number in range(1, 10)])
    return RandomForestRegressor(500, max_features=3, random_state=0).fit(X, y), X, y


@click.command()
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="demo",
    show_default=True,
    help="Folder for the pictures.",
)
def demo(folder: Path) -> None:
    """Fit a forest to Friedman's benchmark and draw what it learned."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _write_demo(folder)
    except OSError as error:
        raise click.ClickException(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder."
        ) from None


def _write_demo(folder: Path) -> None:
    from matplotlib import pyplot as plt

    plt.switch_backend("agg")
    click.echo(
        "Fitting 500 trees to 350 rows of y = 10 sin(pi x1 x2) + 20 (x3 - 0.5)^2 + 10 x4 + 5 x5", err=True
    )
    explainer = Explainer(*friedman_forest())
    vivi, importance, interactions = explainer.vivi(), explainer.importance(), explainer.interactions()
    click.echo(f"Most important feature: {importance.top(1)[0]}")
    click.echo(f"Strongest pair: {':'.join(interactions.top(1)[0])}")
    pictures = {
        "heatmap": vivi.heatmap,
        "network": vivi.network,
        "importance": importance.plot,
        "curves": explainer.ice(n_curves=40).plot,
        "surfaces": explainer.surfaces(interactions.top(3)).plot,
        "pairs": explainer.pairs(sorted(importance.top(5))).plot,
        "zen": explainer.zen().plot,
    }
    for name, draw in pictures.items():
        figure: Any = draw().figure
        figure.savefig(folder / f"{name}.png", dpi=150)
        plt.close(figure)
        click.echo(f"Wrote {folder / name}.png")
