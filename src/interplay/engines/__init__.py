"""Two ways to ask a model the same few questions: through `predict`, or from its trees."""

from interplay.data.rows import Rows
from interplay.engines.base import Engine
from interplay.engines.predict import PredictEngine
from interplay.engines.runner import Runner
from interplay.errors import check_choice, keyword
from interplay.models.ensemble import UnreadableModel, failure_reason
from interplay.models.model import Model
from interplay.notes import Note, Topic


def choose_engine(name: str, model: Model, rows: Rows, runner: Runner) -> Engine:
    check_choice("engine", name, ("auto", "tree", "predict"))
    if name == "predict":
        return PredictEngine(model, runner)
    try:
        ensemble = model.read_trees(rows.table)
        from interplay.engines.tree.engine import TreeEngine  # loads Numba, which other models do not need

        return TreeEngine(model, ensemble, rows, runner)
    except Exception as error:
        why = failure_reason("reading the model's trees", error)
        if name == "tree":
            raise UnreadableModel(
                f"The tree engine cannot run: {why}. Use {keyword('engine', 'predict')}."
            ) from error
        return PredictEngine(model, runner, notes=(Note(Topic.TREES_NOT_READ, (why,)),))
