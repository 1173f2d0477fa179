"""Small fitted models of every supported kind, each with reference predictions from its own library.

`CASES[name]()` fits the model on first use. Nothing here uses interplay.
Cases are shared: do not modify them.
"""

from importlib.util import find_spec

from tests.zoo import (
    black_boxes,
    catboost_models,
    imblearn_models,
    lightgbm_models,
    pipelines,
    sklearn_trees,
    statsmodels_results,
    tasks,
    xgboost_models,
)
from tests.zoo.cases import CASES, Case, kept_classes
from tests.zoo.catboost_models import CATBOOST
from tests.zoo.data import N_ROWS, ZONES, make_data
from tests.zoo.lightgbm_models import LIGHTGBM
from tests.zoo.xgboost_models import XGBOOST

__all__ = ["CASES", "CATBOOST", "LIGHTGBM", "N_ROWS", "XGBOOST", "ZONES", "Case", "kept_classes", "make_data"]

for _library, _module in [
    ("sklearn", sklearn_trees),
    ("sklearn", black_boxes),
    ("sklearn", pipelines),
    ("sklearn", tasks),
    ("xgboost", xgboost_models),
    ("lightgbm", lightgbm_models),
    ("catboost", catboost_models),
    ("statsmodels", statsmodels_results),
    ("imblearn", imblearn_models),
]:
    if find_spec(_library):
        _module.add_cases()
