"""On tensors, with each gradient from autograd."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same, randoms, shapes
from torch.nn import functional

import lanewise as lw

pytestmark = pytest.mark.usefixtures("tier")

FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
float_dtypes = st.sampled_from(FLOATS)
real_dtypes = st.sampled_from([*FLOATS, torch.int8, torch.uint8, torch.int32, torch.int64])
reductions = st.sampled_from(["mean", "sum"])


def small_integers(random, shape, dtype):
    return random.tensor(torch.tensor(random.rng.integers(0, 5, shape)).to(dtype))


def reals(random, values, dtype):
    return random.tensor(torch.tensor(np.asarray(values)).to(dtype))


@given(randoms, shapes(), real_dtypes)
def test_compare_select_and_reverse(random, shape, dtype):
    a, b = (small_integers(random, shape, dtype) for _ in range(2))
    mask = lw.compare(a, "<", b)
    assert_same(mask, a < b)
    assert_same(lw.unpack(lw.compare(a, ">=", 2, packed=True)), a >= 2)
    assert_same(lw.nonzero(mask), mask.flatten().nonzero()[:, 0])
    assert_same(lw.compress(a, mask), a.masked_select(mask))
    assert_same(lw.compress_if(a, "!=", 1), a[a != 1])
    assert_same(lw.where(mask, a, b), torch.where(mask, a, b))
    assert_same(lw.masked_fill(a, mask, 7), a.masked_fill(mask, 7))
    assert_same(lw.masked_copy(b.flatten(), mask, a.clone()), a.masked_scatter(mask, b))
    assert_same(lw.copy(a), a)
    assert lw.copy(a).is_contiguous()
    assert_same(lw.reverse(a, range(0, a.ndim, 2)), a.flip(list(range(0, a.ndim, 2))))


@given(randoms, shapes(), float_dtypes, st.integers(1, 5), st.booleans())
def test_route_is_the_gradient_of_minimum_and_maximum(random, shape, dtype, count, is_minimum):
    inputs = [small_integers(random, shape, dtype) for _ in range(count)]
    for x in inputs:
        x[x == 4] = math.nan
    grad = reals(random, random.rng.standard_normal(shape), dtype)
    stack = torch.stack(inputs).requires_grad_()
    expected = (torch.min if is_minimum else torch.max)(stack, dim=0)
    expected.values.backward(grad)

    values, winner = (lw.minimum if is_minimum else lw.maximum)(inputs, return_winner=True)
    torch.testing.assert_close(values, expected.values, rtol=0, atol=0, equal_nan=True)
    assert_same(winner, expected.indices.to(torch.uint8))
    assert_same(torch.stack(lw.route(winner, grad, count)), stack.grad)


@given(randoms, shapes(min_rank=1), float_dtypes)
def test_expand_is_the_gradient_of_compress(random, shape, dtype):
    x = small_integers(random, shape, dtype).requires_grad_()
    mask = torch.from_numpy(random.bools(shape[: random.integer(1, len(shape))]))
    kept = x[mask]
    grad = small_integers(random, kept.shape, dtype)
    kept.backward(grad)
    assert_same(lw.compress(x.detach(), mask, axis=0), kept)
    assert_same(lw.expand(grad, mask, axis=0), x.grad)


@given(randoms, shapes(min_rank=2), real_dtypes, st.integers(-5, 5))
def test_band_mask_is_tril_and_triu(random, shape, dtype, diagonal):
    x = small_integers(random, shape, dtype)
    assert_same(lw.band_mask(x, right=0, offset=diagonal, fill=0), x.tril(diagonal))
    assert_same(lw.band_mask(x, left=0, offset=diagonal, fill=0), x.triu(diagonal))


def assert_within_tolerance(actual, exact, computed_in):
    """The documented error, and then one rounding to the output's dtype."""
    rtol, atol = (1e-12, 1e-12) if computed_in == torch.float64 else (1e-5, 1e-6)
    rounding = torch.finfo(actual.dtype).eps
    torch.testing.assert_close(actual.double(), exact, rtol=rtol + rounding, atol=atol)


def check_loss(random, call, x, losses_of, weights, reduction):
    """`losses_of(x)` gives the unreduced losses, and the mean divides by the counted `weights`."""
    bools = random.bools(weights.shape[: random.integer(0, weights.ndim)])
    mask = random.pick(None, random.mask(bools))
    counted = torch.from_numpy(bools).reshape(bools.shape + (1,) * (weights.ndim - bools.ndim))
    counted = (counted | (mask is None)).expand(weights.shape)

    samples = random.pick(None, reals(random, random.rng.uniform(0, 1, bools.shape), x.dtype))
    exact = x.double().clone().requires_grad_()
    losses = losses_of(exact) * counted
    if samples is not None:
        losses = losses * samples.reshape(bools.shape + (1,) * (weights.ndim - bools.ndim))
    total, weight = losses.sum(), (weights * counted).sum()
    value = total if reduction == "sum" else total / weight if weight else total * 0
    value.backward()

    x[~counted] = math.nan
    each_dtype = torch.promote_types(x.dtype, torch.float32)
    each = random.tensor(torch.full(weights.shape, math.nan, dtype=each_dtype))
    grad = random.pick(x, random.tensor(torch.full_like(x, math.nan)))
    scale = random.pick(1, 0.25)
    outputs = {"grad": grad, "grad_scale": scale, "each": each}
    loss = call(x, mask=mask, reduction=reduction, sample_weights=samples, **outputs)

    assert_within_tolerance(each, losses.detach(), x.dtype)
    assert_within_tolerance(grad, exact.grad * scale, x.dtype)
    assert not grad[~counted].any()
    error = 1e-12 if x.dtype == torch.float64 else 1e-5
    assert (loss.value, loss.sum, loss.weight) == pytest.approx(
        (value.item(), total.item(), weight.item()), rel=error, abs=error
    )


@pytest.mark.parametrize("name", ["mse", "l1", "smooth_l1", "bce"])
@given(random=randoms, shape=shapes(), dtype=float_dtypes, reduction=reductions)
def test_element_losses(name, random, shape, dtype, reduction):
    low, high = (0.01, 0.99) if name == "bce" else (-3, 3)
    x, target = (reals(random, random.rng.uniform(low, high, shape), dtype) for _ in range(2))
    options = {"beta": random.pick(0.0, 0.5, 2.0)} if name == "smooth_l1" else {}
    peer = getattr(functional, "binary_cross_entropy" if name == "bce" else f"{name}_loss")
    check_loss(
        random,
        lambda x, **common: getattr(lw, name)(x, target, **options, **common),
        x,
        lambda x: peer(x, target.double(), reduction="none", **options),
        torch.ones(shape, dtype=torch.float64),
        reduction,
    )


@pytest.mark.parametrize("name", ["bce_with_logits", "kl_div"])
@given(random=randoms, shape=shapes(), dtype=float_dtypes, reduction=reductions)
def test_losses_of_logits_and_logs(name, random, shape, dtype, reduction):
    x = reals(random, random.rng.normal(0, 5, shape), dtype)
    drawn = np.asarray(random.rng.uniform(-0.2, 1.2, shape)).clip(0, 1)
    if name == "kl_div":
        peer, own = functional.kl_div, random.pick(False, True)
        target, options = reals(random, -8 * drawn if own else drawn, dtype), {"log_target": own}
    else:
        last_axes = shape[random.integer(0, len(shape)) :]
        peer = functional.binary_cross_entropy_with_logits
        own = random.pick(None, reals(random, random.rng.uniform(0, 2, last_axes), dtype))
        target = reals(random, drawn, dtype)
        options = {} if own is None else {"pos_weight": own.double()}
    check_loss(
        random,
        lambda x, **common: getattr(lw, name)(x, target, own, **common),
        x,
        lambda x: peer(x, target.double(), reduction="none", **options),
        torch.ones(shape, dtype=torch.float64),
        reduction,
    )


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("classes", [5, 300])
@pytest.mark.parametrize("soft", [False, True])
def test_segmentation_loss(dtype, classes, soft):
    torch.manual_seed(0)
    x = torch.randn(2, classes, 5, 7).to(dtype)
    labels = torch.rand(x.shape).softmax(1) if soft else torch.randint(classes, (2, 5, 7))
    weights = torch.rand(classes)
    exact = x.double().clone().requires_grad_()
    expected = functional.cross_entropy(
        exact, labels.double() if soft else labels, weights.double(), label_smoothing=0.1
    )
    (70 * expected).backward()
    loss = lw.cross_entropy(x, labels, weights, -100, 0.1, class_axis=1, grad=x, grad_scale=70)
    assert loss.value == pytest.approx(expected.item(), rel=1e-5)
    assert_within_tolerance(x, exact.grad, dtype)


@pytest.mark.parametrize("vocabulary", [50, 3000])
def test_causal_loss_with_a_cap_and_a_z_loss(vocabulary):
    torch.manual_seed(0)
    x = 5 * torch.randn(2, 6, vocabulary, dtype=torch.float64)
    tokens = torch.randint(vocabulary, (2, 6))
    exact = x.clone().requires_grad_()
    capped = 10 * torch.tanh(exact[:, :-1] / 10)
    expected = functional.cross_entropy(capped.transpose(1, 2), tokens[:, 1:])
    expected = expected + 0.01 * capped.logsumexp(-1).square().mean()
    expected.backward()
    lse = torch.empty(2, 6, dtype=torch.float64)
    loss = lw.cross_entropy(x, tokens, shift=True, softcap=10, z_loss=0.01, lse=lse, grad=x)
    assert (loss.value, loss.weight) == pytest.approx((expected.item(), 10), rel=1e-12)
    assert_within_tolerance(x, exact.grad, x.dtype)
    assert_within_tolerance(lse, functional.pad(capped.detach().logsumexp(-1), (0, 1)), x.dtype)


def test_a_weight_of_a_loss_may_be_one_number():
    loss = lw.bce_with_logits(torch.zeros(3), torch.ones(3), 2.0, sample_weights=0.25)
    assert (loss.value, loss.weight) == pytest.approx((math.log(2) / 2, 3))


@pytest.mark.parametrize("name", ["nll", "cross_entropy"])
@given(random=randoms, shape=shapes(max_rank=2), dtype=float_dtypes, reduction=reductions)
def test_class_losses(name, random, shape, dtype, reduction):
    classes = random.pick(1, 2, 10, random.integer(1, 300))
    x = reals(random, random.rng.normal(0, 3, (*shape, classes)), dtype)
    if name == "nll":
        x = random.tensor(x.log_softmax(-1))
    ignored = random.pick(-100, 0)
    drawn = np.where(
        random.rng.random(shape) < 0.2, ignored, random.rng.integers(0, classes, shape)
    )
    labels = reals(random, drawn, random.pick(torch.int32, torch.int64))
    weights = random.pick(None, reals(random, random.rng.uniform(0.5, 2, classes), dtype))
    options = {"ignore_index": ignored}
    if name == "cross_entropy":
        options["label_smoothing"] = random.pick(0.0, 0.1, 1.0)

    peer = functional.nll_loss if name == "nll" else functional.cross_entropy
    exact_weights = torch.ones(classes).double() if weights is None else weights.double()
    flat = labels.long().flatten()
    check_loss(
        random,
        lambda x, **common: getattr(lw, name)(x, labels, weights, **options, **common),
        x,
        lambda x: peer(
            x.reshape(-1, classes), flat, exact_weights, reduction="none", **options
        ).view(shape),
        (exact_weights[flat.clamp(min=0)] * (flat != ignored)).view(shape),
        reduction,
    )
