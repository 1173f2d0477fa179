"""scikit-survival's models, which are only called."""

from typing import Any

from interplay.models.library import Library
from interplay.models.origin import comes_from
from interplay.models.tasks import LOG_HAZARD_RATIO, Task


def _task_of(estimator: Any) -> Task:
    # Its documentation says which models predict times, and this attribute is how they tell their own `score`.
    if not getattr(estimator, "_predict_risk_score", True):
        return Task("survival", quantity="survival time", rises_with_risk=False)
    is_cox = comes_from(estimator, "sksurv", "CoxPHSurvivalAnalysis", "CoxnetSurvivalAnalysis")
    return LOG_HAZARD_RATIO if is_cox or getattr(estimator, "loss", None) == "coxph" else Task("survival")


LIBRARY = Library(package="sksurv", task_of=_task_of)
