import numpy as np
import pytest
from matplotlib import pyplot as plt

from interplay import Explainer
from tests.plots.checks import assert_legible
from tests.plots.effects import LONG, marks, panels, regression, table, three_classes, tick_labels, words


def boxes(rule):
    return [path.get_extents() for path in rule.get_paths()]


@pytest.mark.parametrize("options", [{}, {"hull": True}, {"method": "ale"}])
def test_each_grid_point_lies_in_the_outline_of_its_rule(options):
    rules = regression().surfaces([("a", "b")], **options).rules()
    ax, (x, y) = rules.plot(), rules.surface["a", "b"].grid
    for rule, outline in enumerate(marks(ax, "rule")):
        [box] = boxes(outline)
        np.testing.assert_array_equal((box.x0 < x) & (x <= box.x1), rules.slots[0][rule])
        np.testing.assert_array_equal((box.y0 < y) & (y <= box.y1), rules.slots[1][rule])
    for label in marks(ax, "label"):
        letter, *value = label.get_text().split()
        rule = "ABCD".index(letter)
        assert boxes(marks(ax, "rule")[rule])[0].contains(*label.get_position())
        assert all(abs(float(v.replace("\u2212", "-")) - rules.values[rule]) <= 0.05 for v in value)
    assert len(marks(ax, "label")) == len(rules.conditions)
    assert all(condition in words(ax) for condition in rules.conditions)


@pytest.mark.parametrize(
    "pair", [("gappy", "zone"), ("flag", "day"), (LONG, "count"), ("constant", "absent")]
)
def test_every_kind_of_feature_is_legible(pair):
    rules = regression().surfaces([pair]).rules()
    ax = rules.plot()
    assert len(marks(ax, "rule")) == len(rules.conditions)
    assert_legible(ax)


def test_the_levels_of_a_rule_are_brought_together():
    X = table()[["a"]].assign(kind=np.resize(list("pqrs"), 400))
    explainer = Explainer(lambda X: X["kind"].isin(["p", "r"]) * 1.0, X)
    figure, ax = plt.subplots(layout="constrained")
    assert explainer.surfaces([("a", "kind")]).rules().plot(ax=ax) is ax
    levels = tick_labels(ax.yaxis)
    inside = {
        "".join(level for at, level in enumerate(levels) if box.containsy(at))
        for rule in marks(ax, "rule")
        for box in boxes(rule)
    }
    assert inside == {"pr", "qs"}
    assert "Levels are ordered by rule." in words(ax)
    assert_legible(figure)


def test_each_class_has_its_own_values():
    rules = three_classes().surfaces([("a", "count")]).rules(max_depth=1)
    figure = rules.plot()
    for ax, values in zip(panels(figure), rules.values.T, strict=True):
        assert [label.get_text().split()[1] for label in marks(ax, "label")] == [f"{v:.2f}" for v in values]
    assert_legible(figure)


def test_long_rules_stay_within_a_given_axes():
    X = table()[["a"]].assign(kind=[f"the level numbered {i % 12}" for i in range(400)])
    explainer = Explainer(lambda X: X["kind"].str.endswith(tuple("024")) + 2 * X["a"], X)
    figure, ax = plt.subplots(figsize=(6, 4.8), layout="constrained")
    explainer.surfaces([("a", "kind")]).rules().plot(ax=ax)
    assert "kind is" in words(ax)
    assert_legible(figure)
