"""Models of imbalanced-learn, which inherit from scikit-learn's but are fitted on resampled rows."""

from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder

from tests.zoo.cases import add
from tests.zoo.sklearn_trees import sklearn_case


def add_cases():
    from imblearn import ensemble
    from imblearn.pipeline import make_pipeline
    from imblearn.under_sampling import RandomUnderSampler

    one_hot = make_column_transformer((OneHotEncoder(), ["zone"]), remainder="passthrough")
    forest = RandomForestClassifier(5, max_depth=4, random_state=0)
    pipeline = make_pipeline(RandomUnderSampler(random_state=0), one_hot, forest)
    add("imblearn-pipeline", sklearn_case, pipeline, "multiclass", "text", readable=False)
    balanced = ensemble.BalancedRandomForestClassifier(5, max_depth=4, random_state=0)
    add("imblearn-forest", sklearn_case, balanced, "binary", "pandas")
    bagging = ensemble.BalancedBaggingClassifier(n_estimators=4, max_features=4, random_state=0)
    add("imblearn-bagging", sklearn_case, bagging, "binary", "pandas", readable=False)
