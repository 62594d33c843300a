"""The edges of lanewise.torch's selections: dtypes, ranks, ties and bad arguments."""

import itertools
import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_cases import MASK, STEPS, pattern, results

import lanewise.torch as lwt

OPERANDS = [
    *(
        torch.arange(5).to(dtype)
        for dtype in (torch.bool, torch.uint8, torch.int64, torch.bfloat16)
    ),
    *(torch.tensor(3).to(dtype) for dtype in (torch.int32, torch.bfloat16, torch.float64)),
    torch.arange(5) * 1j,
    True,
    2,
    2.5,
    np.int64(2),
    np.float32(2.5),
]


def test_where_promotes_as_pytorch_does():
    for (a, b), mask in itertools.product(
        itertools.product(OPERANDS, OPERANDS), (MASK, MASK[0, 0, 0])
    ):
        assert_close(lwt.where(mask, a, b), torch.where(mask, a, b))


def test_minimum_promotes_as_pytorch_does():
    tensors = [x for x in OPERANDS if isinstance(x, torch.Tensor) and not x.is_complex()]
    for a, b in itertools.product(tensors, tensors):
        assert_close(lwt.minimum(a, b), torch.minimum(a, b))
    assert_close(lwt.maximum([torch.arange(4), 1.5]), torch.tensor([1.5, 1.5, 2, 3]))


@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.int16, torch.bfloat16, torch.complex64], ids=str
)
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1,), (2, 70)], ids=str)
def test_any_dtype_and_rank(shape, dtype):
    x, mask = torch.arange(1, math.prod(shape) + 1).view(shape).to(dtype), pattern(*shape)
    for name, args in (
        ("masked_select", (mask,)),
        ("masked_fill", (mask, 0)),
        ("masked_scatter", (mask, x.flatten().flip(0))),
        ("flip", ([-1],)),
        ("flip", ([],)),
    ):
        assert_close(getattr(lwt, name)(x, *args), getattr(torch, name)(x, *args))


def test_complex_gradients_and_lazy_conjugates():
    x = torch.randn(3, 4, 5, dtype=torch.complex128, requires_grad=True)

    def run(api):
        return results(lambda x: api.masked_select(x.conj(), MASK).conj() * 1j, [x])

    assert_close(run(lwt), run(torch))


def test_a_fill_that_requires_grad():
    inputs = [torch.randn(3, 4, 5, requires_grad=True), torch.tensor(2.0, requires_grad=True)]
    assert_close(
        results(lambda x, value: lwt.masked_fill(x, MASK, value), inputs),
        results(lambda x, value: x.masked_fill(MASK, value), inputs),
    )


def test_the_earliest_input_wins_a_tie_and_the_gradient():
    inputs = [torch.tensor(x, requires_grad=True) for x in ([1.0, 5, math.nan], [1.0, 4, 0])]
    low, *grads = results(lwt.minimum, inputs)
    assert_close(low, torch.tensor([1, 4, math.nan]), equal_nan=True)
    assert [grad.tolist() for grad in grads] == [[1, 0, 2], [0, 1.5, 0]]
    assert lwt.minimum(*inputs, nan="skip").tolist() == [1, 4, 0]


def test_more_inputs_than_a_byte_can_name():
    x = torch.randperm(900).view(300, 3).float().requires_grad_()
    assert_close(results(lambda x: lwt.maximum(*x), [x]), results(lambda x: x.amax(0), [x]))


@pytest.mark.parametrize("dtype", [torch.bool, torch.int64], ids=str)
def test_unpad_and_pad(dtype):
    x = torch.arange(1, 13).view(3, 4)
    mask = torch.tensor([[0, 1, 0, 1], [0, 0, 0, 0], [1, 1, 1, 0]]).to(dtype)
    values, bounds = lwt.unpad(x, mask)
    assert values.tolist() == [2, 4, 9, 10, 11]
    assert_close(bounds, torch.tensor([0, 2, 2, 5], dtype=torch.int32))
    assert_close(lwt.pad(values, mask), x * mask)
    assert lwt.pad(values, cumulative_lengths=bounds).tolist() == [[2, 4, 0], [0] * 3, [9, 10, 11]]
    assert lwt.pad(values, cumulative_lengths=bounds, steps=4, fill=-1)[0].tolist() == [
        2,
        4,
        -1,
        -1,
    ]
    assert lwt.pad(values[:0], cumulative_lengths=bounds[:1]).shape == (0, 0)


@pytest.mark.parametrize("dim", [0, 1, 2, -1, -2])
def test_masked_softmax_along_any_axis(dim):
    x, mask = torch.randn(3, 4, 5, requires_grad=True), pattern(4, 5)
    is_live = mask.expand_as(x).any(dim, keepdim=True)
    got = results(lambda x: lwt.softmax(x, dim, mask=mask), [x])
    wanted = results(lambda x: x.masked_fill(~mask, -1e30).softmax(dim) * is_live, [x])
    assert_close(got, wanted)
    assert got[0].is_contiguous()


def test_softmax_of_rank_0_and_with_a_dtype():
    x = torch.tensor(3, dtype=torch.bfloat16)
    assert_close(lwt.softmax(x, 0, dtype=torch.float32), torch.tensor(1.0))


def test_lengths_may_be_lists():
    x = torch.arange(6.0).view(3, 2)
    assert lwt.reverse_sequences(x, [3, 2]).T.tolist() == [[4, 2, 0], [3, 1, 5]]
    assert lwt.reverse_sequences(x[:, :0], []).shape == (3, 0)
    assert lwt.band_mask(x, starts=1)[0].tolist() == [-math.inf, 1]


def test_a_mask_that_changes_before_backward_is_an_error():
    x, mask = torch.ones(3, 4, requires_grad=True), STEPS.clone()
    kept = lwt.masked_select(x, mask)
    mask.logical_not_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        kept.sum().backward()


X = torch.ones(3, 4)


def pad_to(*bounds, **options):
    return lwt.pad(X, cumulative_lengths=torch.tensor(bounds), **options)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lwt.minimum(), ValueError, "at least one input"),
        (lambda: lwt.minimum(X, X.numpy()), TypeError, "got ndarray"),
        (lambda: lwt.minimum(X, X.to("meta")), ValueError, r"inputs\[1\]: is on meta"),
        (lambda: lwt.minimum(X, X.T), ValueError, "broadcast"),
        (lambda: lwt.masked_fill(X, STEPS, X), ValueError, "needs rank 0"),
        (lambda: lwt.masked_fill(X.half(), STEPS, -1e9), ValueError, "float16"),
        (lambda: lwt.masked_select(X, STEPS.numpy()), TypeError, "mask: got ndarray"),
        (lambda: lwt.masked_scatter(X, STEPS, X[0]), ValueError, "values"),
        (lambda: lwt.unpad(X, STEPS[:, 0]), ValueError, r"needs \[B, T\]"),
        (lambda: lwt.pad(X), TypeError, "needs either mask"),
        (lambda: lwt.pad(X, STEPS), ValueError, "values"),
        (lambda: pad_to(1, 3), ValueError, "rise from 0 to 3"),
        (lambda: pad_to(0, 2), ValueError, "rise from 0 to 3"),
        (lambda: pad_to(0, 4, 3), ValueError, "rise from 0 to 3"),
        (lambda: pad_to(0.0, 3.0), TypeError, "needs integers"),
        (lambda: pad_to(0, 3, steps=2), ValueError, "longest sequence has 3"),
        (lambda: lwt.masked_select([1.0], STEPS), TypeError, "input: got list"),
        (lambda: lwt.masked_fill([1.0], STEPS, X[0, 0]), TypeError, "input: got list"),
        (lambda: lwt.unpad(X, None), TypeError, "unpad: mask: got NoneType"),
        (lambda: lwt.pad([1.0], STEPS), TypeError, "values: got list"),
        (lambda: lwt.flip([1.0], 0), TypeError, "input: got list"),
        (lambda: lwt.softmax([1.0]), TypeError, "input: got list"),
        (lambda: lwt.log_softmax(X, None), TypeError, "log_softmax: dim: got None"),
        (lambda: lwt.softmax(X, 0, right=0), ValueError, "keys on the last axis"),
        (lambda: lwt.reverse_sequences(X, [1.5] * 4), TypeError, "lengths"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()
