import pytest
from matplotlib import pyplot as plt

from interplay.plots.core import text
from tests.plots.checks import assert_legible
from tests.plots.matrices import long_names


@pytest.mark.parametrize(
    "names",
    [
        long_names(120),
        ["a b", "a\nb", "a  b"],
        [f"{'x' * 40}{one}{'y' * 40}{two}{'z' * 40}" for one in "ab" for two in "cd"],
    ],
)
@pytest.mark.parametrize("longest", [8, 28])
def test_shortened_names_stay_distinct(names, longest):
    labels = text.shorten(names, longest)
    assert len(set(labels)) == len(names)
    assert max(map(len, labels)) <= longest + len(" #120")


def test_short_names_are_left_alone():
    assert text.shorten(["age", "_x", "$1"]) == ["age", "_x", "$1"]


def test_wrapped_text_fits_and_keeps_its_words():
    sentence = "Importance on 350 out-of-bag rows. H exact on 350 rows."
    wrapped = text.wrap(sentence, 8, 1.5)
    assert text.width(wrapped, 8) <= 1.5
    assert wrapped.split() == sentence.split()


@pytest.mark.parametrize(("place", "message"), [((0.51, 0.5), "overlaps"), ((0.97, 0.1), "clipped")])
def test_the_legibility_check_can_fail(place, message):
    figure = plt.figure()
    figure.text(0.5, 0.5, "first")
    figure.text(*place, "second")
    with pytest.raises(AssertionError, match=message):
        assert_legible(figure)
