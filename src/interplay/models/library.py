"""What interplay knows about one model library. Nothing here imports the library itself."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from interplay.models.inputs import are_made_up
from interplay.models.levels import FittedLevels
from interplay.models.tasks import Task

CUT_SHORT = "the file is cut short"


class FittedColumns:
    """The columns that a model was fitted on. A text file has lost their types, and the model remembers some.

    Attributes
    ----------
    names : empty for a model fitted on an array, whose library may count the columns after `made_up_prefix`.
    levels : by place, for the columns that it takes as levels.
    """

    def __init__(
        self,
        names: Iterable[Any],
        width: int | None,
        levels: Mapping[int, FittedLevels],
        made_up_prefix: str | None = None,
    ) -> None:
        texts = tuple(map(str, names))
        self.names = () if made_up_prefix is not None and are_made_up(texts, made_up_prefix) else texts
        self.width, self.levels = width, levels


class FileFormat(NamedTuple):
    """A kind of model file."""

    description: str  # completes "Cannot load the file as ..."
    saved_as: str  # completes "Save the model as ..."
    first_bytes: bytes
    load: Callable[[Path, Callable[[str], None]], Any]  # takes the file, and a way to tell the user things


def _never(estimator: Any) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Library:
    """How to recognise, adapt and load the models of one package."""

    package: str
    task_of: Callable[[Any], Task]  # of any of its fitted estimators, whether or not `adapter` describes it
    accepts: Callable[[Any], bool] = (
        _never  # whether `adapter` describes an estimator; others are only called
    )
    adapter: Any = None  # a `Model` class that takes the estimator, the table and the task
    has_trees: bool = False
    fitted_columns: Callable[[Any], FittedColumns] | None = None  # of an estimator that it accepts
    file_format: FileFormat | None = None
    skops_types: tuple[str, ...] = ()  # its types that are safe to load from a skops file
