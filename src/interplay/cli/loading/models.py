"""Load a saved model, and give it the data's class labels.

Only pickles run code from the file, and only when the user says so.
"""

from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from interplay.cli.options import MODEL_FORMATS
from interplay.cli.output import MessageLog, first_line
from interplay.cli.reading.data_file import DataFile
from interplay.cli.spelling import folded, matching_label
from interplay.errors import listing
from interplay.models import Model
from interplay.models.library import FileFormat
from interplay.models.registry import LIBRARIES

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


def class_column(
    model: Model, y: pd.Series, stated: Sequence[str], data: DataFile, log: MessageLog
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
        log.add(f"The model's class 1 was taken to be {labels[1]!r}. If it is not, pass --classes.")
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
        raise data.refusal(str(y.name), (y == label).idxmax(), label, problem)
    return y.astype(object).map(own)
