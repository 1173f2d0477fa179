"""Load a fitted model. Only pickles run code from the file, and only when the user says so."""

import json
import os
import re
import struct
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from interplay.cli.messages import Notes, first_line
from interplay.models import ubjson

_PICKLES = (".pkl", ".pickle", ".joblib")
_PICKLE_START = b"\x80"
_CUT_SHORT = "the file is cut short"

# What ordinary tabular models need beyond the types that skops trusts by itself. A partial is harmless
# because the function inside it must be trusted too.
_SKOPS_ALLOWED = (
    "catboost.core.CatBoostClassifier",
    "catboost.core.CatBoostRegressor",
    "collections.OrderedDict",
    "functools.partial",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.interpolate._bsplines._BSpline",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
    "xgboost.sklearn.XGBRFClassifier",
    "xgboost.sklearn.XGBRFRegressor",
)

Loader = Callable[[Path, Notes], Any]


class _Refused(ValueError):
    """The file is intact, but is not to be loaded."""


def load_model(path: Path, trust: bool, notes: Notes) -> Any:
    kind, load = _format(path, trust)
    try:
        return load(path, notes)
    except _Refused:
        raise
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise ValueError(f"{path.name} needs the package {package}. Run: pip install {package}") from error
    except Exception as error:
        raise ValueError(
            f"Cannot load {path.name} as {kind} ({first_line(error)}). "
            "Save it again, or install the library versions that saved it."
        ) from error


def _format(path: Path, trust: bool) -> tuple[str, Loader]:
    """A pickle is known by its extension alone, so that no other file is ever tried as one."""
    if path.suffix.lower() in _PICKLES:
        if not trust:
            raise ValueError(
                f"{path.name} is a pickle, which can run any code as it loads. "
                "Pass --trust if you trust its author, or save the model with skops or its own save_model."
            )
        return "a pickle", _pickle
    with path.open("rb") as stream:
        start = stream.read(64).removeprefix(BOM_UTF8).lstrip()
    for magic, kind, load in (
        (b"{", "an XGBoost model", _xgboost),
        (b"tree", "a LightGBM model", _lightgbm),
        (b"CBM1", "a CatBoost model", _catboost),
        (b"PK", "a skops file", _skops),
    ):
        if start.startswith(magic):
            return kind, load
    if start.startswith(_PICKLE_START):
        raise ValueError(f"{path.name} is a pickle. If you trust its author, name it .pkl and pass --trust.")
    raise ValueError(
        f"{path.name} is damaged or no model file. Save the model as XGBoost .json or .ubj, LightGBM text, "
        "CatBoost .cbm or .skops."
    )


def _xgboost(path: Path, notes: Notes) -> Any:
    import xgboost

    content = path.read_bytes().removeprefix(BOM_UTF8)
    if content.startswith(b"{L"):  # XGBoost's own parser may hang or crash on a binary file that is cut short
        try:
            ubjson.loads(content)
        except (LookupError, ValueError, struct.error):
            raise ValueError(_CUT_SHORT) from None
    booster = xgboost.Booster(model_file=bytearray(content))
    best, n_rounds = booster.attr("best_iteration"), booster.num_boosted_rounds()
    if best is None or int(best) + 1 >= n_rounds or '"gblinear"' in booster.save_config():
        return booster
    notes.add(f"{path.name} stopped early, so its best {int(best) + 1} of {n_rounds} rounds are explained.")
    # Only the wrappers stop at the best round, and some versions lose the levels when a Booster is sliced.
    learner = json.loads(booster.save_config())["learner"]
    implied = "classifier" if learner["objective"]["name"].startswith(("binary:", "multi:")) else "regressor"
    kind = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type", implied)
    wrappers = {"classifier": xgboost.XGBClassifier, "ranker": xgboost.XGBRanker}
    wrapper = wrappers.get(kind, xgboost.XGBRegressor)()
    wrapper.load_model(bytearray(content))
    return wrapper


def _lightgbm(path: Path, notes: Notes) -> Any:
    import lightgbm

    text = path.read_text(encoding="utf-8-sig")
    if "\nend of parameters" not in text:
        raise ValueError(_CUT_SHORT)
    # Given the trees' sizes, LightGBM parses in threads, where any fault aborts the process.
    with _native_stderr_dropped():
        return lightgbm.Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", text))


@contextmanager
def _native_stderr_dropped() -> Iterator[None]:
    """LightGBM prints its errors as well as raising them."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _catboost(path: Path, notes: Notes) -> Any:
    import catboost

    # By name: a blob is read without checks, and one cut short crashes the process.
    plain = catboost.CatBoost().load_model(str(path))
    # Only a CatBoostRegressor turns these losses' raw scores into predictions.
    if re.search("Poisson|Tweedie|RMSEWithUncertainty", str(plain.get_params().get("loss_function"))):
        return catboost.CatBoostRegressor().load_model(str(path))
    return plain


def _skops(path: Path, notes: Notes) -> Any:
    from skops import io

    if strangers := [name for name in io.get_untrusted_types(file=path) if name not in _SKOPS_ALLOWED]:
        raise _Refused(
            f"{path.name} holds types that are not known to be safe: {', '.join(strangers)}. "
            "If you trust them, save the model with joblib and pass --trust."
        )
    return io.load(path, trusted=list(_SKOPS_ALLOWED))


def _pickle(path: Path, notes: Notes) -> Any:
    import joblib

    return joblib.load(path)
