"""PyTorch modules are called in evaluation mode, and left as they were."""

import numpy as np
import pytest

from interplay import Explainer
from tests.models.walker import bind, predictions
from tests.zoo import make_data

torch = pytest.importorskip("torch")
nn = torch.nn


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize("table", ["numpy", "pandas", "polars"])
def test_a_module_predicts_as_in_evaluation_and_is_not_changed(table, dtype):
    X, _ = make_data(table=table)
    module = nn.Sequential(nn.Linear(5, 4), nn.BatchNorm1d(4), nn.Dropout(), nn.Linear(4, 2)).to(dtype)
    module[0].eval()
    found = predictions(module, X)
    assert [part.training for part in module.modules()] == [True, False, True, True, True]
    assert module[1].num_batches_tracked == 0
    expected = module.eval()(torch.tensor(make_data()[0], dtype=dtype))
    np.testing.assert_array_equal(found, expected.detach().double())
    model, _ = bind(module, X)
    assert (model.targets, model.head.link, model.precision) == (("y0", "y1"), None, torch.finfo(dtype).eps)


def test_text_and_outputs_that_are_no_tensor_are_refused():
    with pytest.raises(ValueError, match="'zone' holds values"):
        bind(nn.Linear(5, 1), make_data(table="text")[0])
    with pytest.raises(TypeError, match="returned a tuple"):
        bind(nn.GRU(5, 1), make_data()[0])


def test_a_module_that_gives_logits_is_a_classifier_once_that_is_stated():
    module, X = torch.nn.Linear(2, 3).double(), np.random.default_rng(0).normal(size=(50, 2)) * 5
    probabilities = module(torch.tensor(X)).softmax(dim=1).detach().numpy()
    ex = Explainer(
        module, X, np.array(list("abc"))[probabilities.argmax(axis=1)], classes=list("abc"), link="logit"
    )
    np.testing.assert_allclose(ex.shapley(scale="response").predictions, probabilities, atol=1e-12)
    assert not ex.interactions().values.any()
    assert (ex.importance(loss="log_loss").values > 0).all()
