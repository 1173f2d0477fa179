"""Load a saved model, and give it the task and the class labels that its file lacks.

Only pickles run code from the file, and only when the user says so.
"""

from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from interplay.cli.options import MODEL_FORMATS, InputOptions
from interplay.cli.output import MessageLog, first_line
from interplay.cli.reading.data_file import DataFile
from interplay.cli.spelling import folded, matching_label
from interplay.errors import listing
from interplay.models import Model, Task
from interplay.models.library import FileFormat
from interplay.models.registry import LIBRARIES, task_of

_PICKLES = (".pkl", ".pickle", ".joblib")
_PICKLE_START = b"\x80"


class _Refused(ValueError):
    """The file is intact, but is not to be loaded."""


def load_model(path: Path, trust: bool, log: MessageLog) -> Any:
    file_format = _format(path, trust)
    try:
        return file_format.load(path, log.add)
    except _Refused:
        raise
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise ValueError(f"{path.name} needs the package {package}. Run: pip install {package}") from error
    except Exception as error:
        raise ValueError(
            f"Cannot load {path.name} as {file_format.description} ({first_line(error)}). "
            "Save it again, or install the library versions that saved it."
        ) from error


def is_native_file(path: Path) -> bool:
    return _format(path, trust=True).load not in (_pickle, _skops)


def _format(path: Path, trust: bool) -> FileFormat:
    """Recognise a file. A pickle is known by its extension alone, so that no other file is tried as one."""
    if path.suffix.lower() in _PICKLES:
        if not trust:
            raise ValueError(
                f"{path.name} is a pickle, which can run any code as it loads. "
                "Pass --trust if you trust its author, or save the model with skops or its own save_model."
            )
        return FileFormat("a pickle", ".pkl", _PICKLE_START, _pickle)
    with path.open("rb") as stream:
        start = stream.read(64).removeprefix(BOM_UTF8).lstrip()
    formats = [library.file_format for library in LIBRARIES if library.file_format]
    for file_format in (*formats, FileFormat("a skops file", ".skops", b"PK", _skops)):
        if start.startswith(file_format.first_bytes):
            return file_format
    if start.startswith(_PICKLE_START):
        raise ValueError(f"{path.name} is a pickle. If you trust its author, name it .pkl and pass --trust.")
    raise ValueError(f"{path.name} is damaged or no model file. Save the model as {MODEL_FORMATS}.")


def _skops(path: Path, tell: Callable[[str], None]) -> Any:
    from skops import io

    allowed = [name for library in LIBRARIES for name in library.skops_types]
    if untrusted := [name for name in io.get_untrusted_types(file=path) if name not in allowed]:
        raise _Refused(
            f"{path.name} holds types that are not known to be safe: {', '.join(untrusted)}. "
            "If you trust them, save the model with joblib and pass --trust."
        )
    return io.load(path, trusted=allowed)


def _pickle(path: Path, tell: Callable[[str], None]) -> Any:
    import joblib

    return joblib.load(path)


def stated_task(estimator: Any, inputs: InputOptions) -> Task:
    """What the options say of a model. One that knows its classes gets their labels from `name_classes`."""
    classes: Any = None
    knows_classes = task_of(estimator).is_categorical or hasattr(estimator, "classes_")
    if inputs.classes and not knows_classes:
        classes = list(inputs.classes)
        if all(text.lstrip("-").isdecimal() and str(int(text)) == text for text in classes):
            classes = list(map(int, classes))
    return Task.stated(inputs.task, inputs.link, classes, inputs.quantiles)


def _is_numbered(classes: Sequence[Any]) -> bool:
    return [str(label) for label in classes] == [str(k) for k in range(len(classes))]


def name_classes(model: Model, stated: Sequence[str], labels: Sequence[Any]) -> None:
    """Give the names of --classes to a model that only numbers its classes, as the data's `labels` type them."""
    if stated and _is_numbered(model.targets):
        if len(stated) != len(model.targets) or len(set(stated)) != len(stated):
            raise ValueError(f"--classes must name the model's {len(model.targets)} classes, each once.")
        found = {text: matching_label(text, labels) for text in stated}
        model.name_classes(tuple(text if label is None else label for text, label in found.items()))


def class_column(
    model: Model, y: pd.Series, stated: Sequence[str], data: DataFile, log: MessageLog
) -> pd.Series:
    """The response in a classifier's labels. A model that only numbers its classes is given the data's."""
    labels = sorted(y.unique().tolist(), key=lambda label: (isinstance(label, str), label))
    is_numbered = _is_numbered(model.classes or ())
    name_classes(model, stated, labels)
    if _is_numbered(model.targets) and len(model.targets) == 2 and list(map(folded, labels)) == ["no", "yes"]:
        log.add(f"The model's class 1 was taken to be {labels[1]!r}. If it is not, pass --classes.")
        model.name_classes(tuple(labels))
    classes = model.classes or ()
    own = {label: matching_label(str(label), classes) for label in labels}
    for label in (label for label in labels if own[label] is None):
        problem = f"is none of the model's classes ({listing(classes)}). "
        if is_numbered and not stated:
            problem += (
                "The file keeps no labels, so list them in the model's order; if it was fitted on the labels "
                f"themselves, that is --classes {','.join(map(str, labels[:12]))!r}"
            )
        else:
            problem += "Correct it, or check --response"
        raise data.refusal(str(y.name), (y == label).idxmax(), label, problem)
    return y.astype(object).map(own)
