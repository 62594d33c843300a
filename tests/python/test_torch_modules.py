"""The layers and sequencers of lanewise.torch, on the examples of docs/modules.md."""

import math
import pickle

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torch_cases import pattern, results

import lanewise.torch as lwt


def leaf(values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def test_the_tables_take_the_first_inputs_shape_and_keep_its_nan():
    a, b = leaf([1, 5, 2, math.nan]), leaf([[math.nan, 4], [2, 0]])
    low = lwt.CMinTable()([a, b])
    assert_close(low, leaf([1, 4, 2, math.nan]), equal_nan=True)
    low.backward(leaf([6, 7, 8, 9]))
    assert (a.grad.tolist(), b.grad.tolist()) == ([6, 0, 8, 9], [[0, 7], [0, 0]])
    assert lwt.CMaxTable(nan="skip")([b, a]).tolist() == [[1, 5], [2, 0]]


@pytest.mark.parametrize(
    ("module", "shape", "wanted"),
    [
        (lwt.Squeeze(), (1, 1, 1), (1,)),
        (lwt.Squeeze(), (), ()),
        (lwt.Squeeze(0), (1,), (1,)),
        (lwt.Squeeze(-1), (1, 2, 1), (1, 2)),
        (lwt.Squeeze(num_input_dims=3), (1, 1, 2, 2), (1, 2, 2)),
        (lwt.Squeeze(num_input_dims=2), (1, 1, 1), (1, 1)),
        (lwt.Squeeze(dim=2, num_input_dims=3), (2, 1, 3, 1), (2, 1, 3)),
        (lwt.Squeeze(dim=1, num_input_dims=3), (2, 1, 3, 1), (2, 1, 3, 1)),
        (lwt.Unsqueeze(dim=0, num_input_dims=1), (4, 3), (4, 1, 3)),
        (lwt.Unsqueeze(dim=0, num_input_dims=1), (3,), (1, 3)),
        (lwt.Unsqueeze(-1), (4, 3), (4, 3, 1)),
    ],
    ids=str,
)
def test_reshaping_gives_views(module, shape, wanted):
    x = torch.ones(shape)
    assert (module(x).shape, module(x).data_ptr()) == (wanted, x.data_ptr())


@pytest.mark.parametrize("in_place", [False, True])
def test_reverse(in_place):
    x = leaf([[1, 2, 3]])
    hidden = x * 1
    output = lwt.Reverse(1, in_place)(hidden)
    output.backward(leaf([[4, 5, 6]]))
    assert (output.tolist(), x.grad.tolist()) == ([[3, 2, 1]], [[6, 5, 4]])
    assert (output is hidden) == in_place


def test_boolean_mask_and_masked_select():
    x = leaf([[1, 2], [3, 4], [5, 6]])
    rows, indices = lwt.BooleanMask(indices=True)(x, torch.tensor([1, 0, 1]))
    rows.sum().backward()
    assert (rows.tolist(), indices.tolist()) == ([[1, 2], [5, 6]], [0, 2])
    assert x.grad.tolist() == [[1, 1], [0, 0], [1, 1]]
    assert lwt.MaskedSelect()(x, x > 3).tolist() == [4, 5, 6]
    assert lwt.MaskedSelect(indices=True)(x, x > 3)[1].tolist() == [3, 4, 5]


def test_sequence_mask():
    x = leaf([[1, 2], [3, 4]])
    assert lwt.SequenceMask("upper")(x).tolist() == [[1, -math.inf], [3, 4]]
    assert lwt.SequenceMask("lower", fill=9, grad=True)(x).tolist() == [[1, 2], [0, 4]]
    window = lwt.SequenceMask("window", radius=0, fill=9)
    assert window(x, torch.tensor([1, 0])).tolist() == [[9, 2], [3, 9]]


PADDING = torch.tensor([[0, 0], [0, 1], [1, 1]])


@pytest.mark.parametrize("api", [lwt, torch.nn], ids=["fused", "gathered"])
@pytest.mark.parametrize(
    ("reduction", "size_average", "loss", "grad"),
    [
        ("mean", False, 11.5, [[1, 2], [6, 0], [0, 0]]),
        ("mean", True, 23 / 6, [[1 / 3, 2 / 3], [2, 0], [0, 0]]),
        ("sum", False, 14, [[2, 4], [6, 0], [0, 0]]),
        ("sum", True, 14 / 3, [[2 / 3, 4 / 3], [2, 0], [0, 0]]),
    ],
)
def test_a_zero_mask(api, reduction, size_average, loss, grad):
    x, target = leaf([[1, 2], [3, math.nan], [math.inf, 6]]), torch.zeros(3, 2, dtype=torch.float64)
    step = api.MSELoss(reduction=reduction)
    for kind, wanted in (lwt.SequencerCriterion, target), (lwt.RepeaterCriterion, target[0]):
        criterion = kind(step, size_average)
        criterion.set_zero_mask(PADDING)
        assert_close(
            results(lambda x, c=criterion, t=wanted: c(x, t), [x]), (leaf(loss), leaf(grad))
        )
        criterion.clear_zero_mask()
        assert criterion(x, wanted).isnan()


def test_steps_of_several_shapes_and_any_callable():
    inputs, labels = [torch.randn(2, 3), torch.randn(4, 5)], [torch.arange(2), torch.arange(4)]
    wanted = F.multi_margin_loss(inputs[0], labels[0]) + F.multi_margin_loss(inputs[1], labels[1])
    assert_close(lwt.SequencerCriterion(F.multi_margin_loss)(inputs, labels), wanted)


def test_all_padding_or_no_steps_give_zero():
    criterion, x = lwt.SequencerCriterion(torch.nn.HuberLoss(), True), leaf([[1, 2]])
    assert criterion(x[:0], x[:0]) == criterion([], []) == 0
    criterion.set_zero_mask(torch.ones(1, 2, dtype=torch.bool))
    assert not any(part.any() for part in results(lambda x: criterion(x, x + 1), [x]))


def test_sequencers_nest_and_convert_their_weights():
    inner = lwt.RepeaterCriterion(lwt.NLLLoss(torch.arange(3.0), reduction="sum"))
    criterion = lwt.SequencerCriterion(inner).double()
    assert inner.criterion.weight.dtype == torch.float64
    assert criterion(torch.ones(2, 5, 4, 3).double(), torch.full((2, 4), 2)) == -80


@pytest.mark.parametrize("api", [lwt, torch.nn], ids=["fused", "gathered"])
def test_a_nested_sequencer_gets_its_part_of_the_zero_mask(api):
    outer = lwt.SequencerCriterion(lwt.SequencerCriterion(api.MSELoss(), True), True)
    outer.set_zero_mask(torch.tensor([0, 1, 1, 1, 1, 0, 0, 0]).view(2, 2, 2))
    with pytest.raises(ValueError, match=r"needs \[T, T, B\]"):
        outer.set_zero_mask(PADDING)
    x = torch.arange(1.0, 9).view(2, 2, 2).requires_grad_()
    loss, grad = results(lambda x: outer(x, torch.zeros(2, 2, 2)), [x])
    assert loss == (1 + 0 + 36 + 56.5) / 4
    assert grad.flatten().tolist() == [0.5, 0, 0, 0, 0, 3, 1.75, 2]


class Layers(torch.nn.Module):
    def __init__(self, step):
        super().__init__()
        self.chain = torch.nn.Sequential(
            lwt.CMaxTable(),
            lwt.Unsqueeze(1),
            lwt.Squeeze(),
            lwt.SequenceMask("upper", 2, 0, fill=1),
        )
        self.reverse, self.rows = lwt.Reverse(in_place=True), lwt.BooleanMask(indices=True)
        self.criterion = lwt.SequencerCriterion(step)
        self.criterion.set_zero_mask(PADDING)

    def forward(self, a, b):
        x = self.reverse(self.chain([a, b]))
        rows, indices = self.rows(x, pattern(3))
        return self.criterion(x, a) + rows.sum() * indices.sum()


@pytest.mark.parametrize("step", [lwt.MSELoss(), torch.nn.MSELoss()], ids=["fused", "gathered"])
def test_modules_pickle_and_compile(step):
    module, inputs = Layers(step), [torch.randn(3, 2, 2, requires_grad=True) for _ in range(2)]
    copy = pickle.loads(pickle.dumps(module))
    assert repr(copy) == repr(module)
    assert "Reverse(dim=0, in_place=True)" in repr(copy)
    assert not module.state_dict()
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        got = results(torch.compile(copy, backend="aot_eager", fullgraph=True), inputs)
    assert_close(got, results(module, inputs))


X = torch.ones(3, 2)


def masked(padding):
    criterion = lwt.SequencerCriterion(lwt.MSELoss())
    criterion.set_zero_mask(padding)
    return criterion


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lwt.CMinTable("never"), ValueError, "nan"),
        (lambda: lwt.CMinTable()([X, X[0]]), ValueError, r"inputs\[1\]: has 2 elements"),
        (lambda: lwt.CMinTable()(X), TypeError, "needs a list"),
        (lambda: lwt.CMinTable()([X, 1.0]), TypeError, r"inputs\[1\]: got float"),
        (lambda: lwt.Squeeze()([X]), TypeError, "input: got list"),
        (lambda: lwt.BooleanMask()(X, [1, 0, 1]), TypeError, "mask: got list"),
        (lambda: lwt.MaskedSelect()([1.0], X > 0), TypeError, "data: got list"),
        (lambda: masked([[0]]), TypeError, "padding: got list"),
        (lambda: lwt.Squeeze(3, 3), ValueError, "dim: got 3"),
        (lambda: lwt.Squeeze(num_input_dims=0), ValueError, "num_input_dims"),
        (lambda: lwt.Unsqueeze(3)(X), ValueError, "dim: got 3"),
        (lambda: lwt.BooleanMask()(X, X > 0), ValueError, r"mask: has shape \[3, 2\], needs \[3\]"),
        (lambda: lwt.SequenceMask("diagonal"), ValueError, "mode"),
        (lambda: lwt.SequenceMask("upper", axis=1, batch=2), ValueError, "batch"),
        (lambda: lwt.SequenceMask("sequence")(X), ValueError, "positions"),
        (lambda: masked(PADDING[0]), ValueError, r"needs \[T, B\]"),
        (lambda: masked(X), TypeError, "needs bool"),
        (lambda: masked(PADDING[:2])(X, X), ValueError, "zero mask: has 2 steps"),
        (lambda: masked(PADDING[:, :1])(X, X), ValueError, "a step of the zero mask"),
        (lambda: masked(PADDING)(X, X[:2]), ValueError, "target: has 2 steps"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()
