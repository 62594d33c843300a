"""The options of lanewise.torch's losses, beside PyTorch's own results."""

import inspect
import itertools
import math
import tracemalloc

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torch_cases import pattern, results

import lanewise.torch as lwt
from lanewise.torch import _linear

OF_PAIRS = {
    "mse_loss": "MSELoss",
    "l1_loss": "L1Loss",
    "smooth_l1_loss": "SmoothL1Loss",
    "binary_cross_entropy": "BCELoss",
    "binary_cross_entropy_with_logits": "BCEWithLogitsLoss",
    "kl_div": "KLDivLoss",
}
OF_LABELS = {"cross_entropy": "CrossEntropyLoss", "nll_loss": "NLLLoss"}

every_reduction = pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
pytestmark = pytest.mark.filterwarnings("ignore:reduction. 'mean' divides")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def rand(*shape, dtype=torch.float64):
    return (torch.rand(shape) * 0.9 + 0.05).to(dtype).requires_grad_()


def labels_for(classes, *shape):
    labels = torch.randint(classes, shape)
    return labels.masked_fill(~pattern(*shape), -100) if shape else labels


def assert_as_in_pytorch(name, inputs, *args, **options):
    def run(api):
        return results(lambda *x: getattr(api, name)(*x, *args, **options), inputs, 0.75)

    assert_close(run(lwt), run(F))


@pytest.mark.parametrize("name", [*OF_PAIRS, *OF_LABELS])
def test_the_arguments_are_pytorchs(name):
    def parameters(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    theirs = parameters(getattr(F, name))
    assert parameters(getattr(lwt, name))[: len(theirs)] == theirs


@every_reduction
@pytest.mark.parametrize("shape", [(), (7,), (3, 2, 70)], ids=str)
@pytest.mark.parametrize("name", OF_PAIRS)
def test_pairs(name, shape, reduction):
    assert_as_in_pytorch(name, [rand(*shape), rand(*shape)], reduction=reduction)


@every_reduction
@pytest.mark.parametrize("shape", [(4,), (3, 1), (3, 4), ()], ids=str)
def test_binary_weights_broadcast_from_the_last_axis(shape, reduction):
    inputs, weight = [rand(4, 3, 4), rand(4, 3, 4)], rand(*shape).detach()
    assert_as_in_pytorch("binary_cross_entropy", inputs, weight, reduction=reduction)
    options = {"pos_weight": 3 * weight, "reduction": reduction}
    assert_as_in_pytorch("binary_cross_entropy_with_logits", inputs, weight, **options)


@every_reduction
@pytest.mark.parametrize("name", ["mse_loss", "l1_loss"])
def test_a_weighted_mean_divides_by_the_counted_weights(name, reduction):
    inputs, weight, mask = [rand(5, 3), rand(5, 3)], rand(5, 3).detach(), pattern(5)

    def theirs(x, t):
        each = getattr(F, name)(x, t, reduction="none") * weight * mask[:, None]
        return {"none": each, "sum": each.sum(), "mean": each.sum() / weight[mask].sum()}[reduction]

    def ours(x, t):
        return getattr(lwt, name)(x, t, reduction=reduction, weight=weight, mask=mask)

    assert_close(results(ours, inputs), results(theirs, inputs))


@pytest.mark.parametrize("reduction", ["batchmean", "none"])
@pytest.mark.parametrize("log_target", [False, True])
def test_kl_div(log_target, reduction):
    inputs = [rand(3, 9), rand(3, 9)]
    assert_as_in_pytorch("kl_div", inputs, reduction=reduction, log_target=log_target)


@every_reduction
@pytest.mark.parametrize("shape", [(5,), (6, 5), (6, 200), (2, 5, 7), (2, 5, 3, 40)], ids=str)
@pytest.mark.parametrize("name", OF_LABELS)
def test_labels(name, shape, reduction):
    classes, rows = (shape[0], ()) if len(shape) == 1 else (shape[1], shape[:1] + shape[2:])
    x, labels, weight = rand(*shape), labels_for(classes, *rows), rand(classes).detach()
    assert_as_in_pytorch(name, [x], labels, reduction=reduction)
    assert_as_in_pytorch(
        name, [x], labels.clamp(min=0), weight, ignore_index=1, reduction=reduction
    )


@every_reduction
@pytest.mark.parametrize("shape", [(5,), (6, 5), (2, 5, 7)], ids=str)
def test_probabilities(shape, reduction):
    options = {"reduction": reduction, "label_smoothing": 0.25}
    assert_as_in_pytorch("cross_entropy", [rand(*shape), rand(*shape)], rand(5).detach(), **options)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64], ids=str)
def test_probabilities_of_another_dtype(dtype):
    for x, t in itertools.permutations([rand(6, 5, dtype=dtype), rand(6, 5, dtype=torch.float32)]):
        wide = torch.promote_types(x.dtype, t.dtype)
        wanted = results(lambda x, t, wide=wide: F.cross_entropy(x.to(wide), t.to(wide)), [x, t])
        assert_close(results(lwt.cross_entropy, [x, t]), wanted)


def test_masked_probabilities():
    inputs, mask = [rand(2, 5, 7), rand(2, 5, 7)], pattern(2, 7)
    got = results(lambda x, t: lwt.cross_entropy(x, t, mask=mask), inputs)
    assert_close(got, results(lambda x, t: F.cross_entropy(x.mT[mask], t.mT[mask]), inputs))


def language_model_loss(logits, labels, reduction, mask):
    """Of logits [B, T, C], with a shift, a softcap of 0.5 and a z-loss of 0.125."""
    labels = F.pad(labels.masked_fill(~mask, -100)[:, 1:], (0, 1), value=-100)
    logits, live = 0.5 * torch.tanh(logits / 0.5), labels >= 0
    each = F.cross_entropy(logits.mT, labels, reduction="none")
    each = each + 0.125 * logits.logsumexp(-1).square() * live
    return {"none": each, "sum": each.sum(), "mean": each.sum() / live.sum()}[reduction]


@every_reduction
def test_the_options_of_language_models(reduction):
    inputs, labels, mask = [rand(3, 8, 4), rand(9, 4)], labels_for(9, 3, 8), torch.rand(3, 8) < 0.8
    options = {"shift": True, "softcap": 0.5, "z_loss": 0.125, "mask": mask, "reduction": reduction}
    wanted = results(lambda x, w: language_model_loss(x @ w.T, labels, reduction, mask), inputs)
    for ours in (
        lambda x, w: lwt.cross_entropy((x @ w.T).mT, labels, **options),
        lambda x, w: lwt.linear_cross_entropy(x, w, labels, **options),
    ):
        assert_close(results(ours, inputs), wanted)


@pytest.mark.parametrize("name", OF_PAIRS)
def test_what_the_mask_leaves_out_affects_nothing(name):
    x, t, mask = rand(5, 3), rand(5, 3), pattern(5)
    spoiled = [v.detach().masked_fill(~mask[:, None], math.nan).requires_grad_() for v in (x, t)]
    got = results(lambda *v: getattr(lwt, name)(*v, mask=mask.long()), spoiled)
    assert_close(got, results(lambda x, t: getattr(F, name)(x[mask], t[mask]), [x, t]))
    for grad in results(lambda *v: getattr(lwt, name)(*v, mask=mask), spoiled, math.inf)[1:]:
        assert not grad[~mask].any()


def test_a_mean_over_nothing_is_zero():
    none, ignored = torch.zeros(3, dtype=torch.bool), torch.full((3,), -100)
    for loss in (
        lambda x, y: lwt.cross_entropy(x + y, ignored),
        lambda x, y: lwt.cross_entropy(x, y, mask=none),
        lambda x, y: lwt.linear_cross_entropy(x, y, ignored),
        lambda x, y: lwt.linear_cross_entropy(x[:0], y, ignored[:0]),
        lambda x, y: lwt.mse_loss(x[:0], y[:0]),
        lambda x, y: lwt.l1_loss(x, y, weight=torch.zeros(3, 4)),
        lambda x, y: lwt.kl_div(x, y, reduction="batchmean", mask=none),
    ):
        assert not any(part.any() for part in results(loss, [rand(3, 4), rand(3, 4)]))


def test_inputs_broadcast_and_promote():
    inputs = [rand(4, 1, dtype=torch.float32), rand(4)]
    with pytest.warns(UserWarning, match="mse_loss: target: has shape .* broadcast"):
        got = results(lwt.mse_loss, inputs)
    assert_close(got, results(lambda x, t: (x - t).square().mean(), inputs))
    assert_close(lwt.l1_loss(inputs[1], torch.arange(4)), F.l1_loss(inputs[1], torch.arange(4.0)))


@pytest.mark.filterwarnings("ignore:.*broadcast")
@pytest.mark.parametrize("shape", [(), (4,), (1, 4), (3, 1)], ids=str)
def test_a_broadcast_input_keeps_pytorchs_divisor(shape):
    inputs, weight = [rand(*shape), rand(3, 4)], rand(*shape).detach()
    assert_as_in_pytorch("kl_div", inputs, reduction="batchmean")

    def theirs(x, t):
        return ((x - t).square() * weight).sum() / weight.sum()

    got = results(lambda x, t: lwt.mse_loss(x, t, weight=weight), inputs)
    assert_close(got, results(theirs, inputs))


def test_batchmean_counts_a_mask_as_often_as_it_repeats():
    x, t, mask = rand(3, 5, 4), rand(3, 5, 4), pattern(1, 5)
    live = mask.expand(3, 5)
    wanted = F.kl_div(x[live], t[live], reduction="batchmean")
    assert_close(lwt.kl_div(x, t, reduction="batchmean", mask=mask), wanted)


@pytest.mark.filterwarnings("ignore:.*broadcast")
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_a_half_input_does_not_round_what_is_wider(dtype):
    x = torch.ones(2, dtype=dtype)
    assert_close(lwt.l1_loss(x, torch.tensor(1 + 2**-12)), torch.tensor(2**-12))
    assert_close(lwt.l1_loss(x, 0 * x, weight=torch.tensor([1.0, 2])), torch.tensor(1.0))
    with torch.autocast("cpu", dtype):
        assert lwt.l1_loss(x, torch.tensor([70001, 259])).item() == 35129


@pytest.mark.filterwarnings("ignore:size_average and reduce")
def test_the_deprecated_arguments():
    assert_as_in_pytorch("mse_loss", [rand(3), rand(3)], False)
    assert_as_in_pytorch("nll_loss", [rand(3, 2)], labels_for(2, 3), reduce=False)


def test_a_scaled_float16_gradient_does_not_underflow():
    x, labels = torch.zeros(4096, 1024, dtype=torch.float16), torch.zeros(4096, dtype=torch.int64)
    with torch.autocast("cpu", torch.float16):
        loss = lwt.cross_entropy(x.requires_grad_(), labels)
    (loss * 3000).backward()
    assert x.grad[0, 1].item() == pytest.approx(3000 / 4096 / 1024, rel=1e-3)


@pytest.mark.parametrize("factor", [1, 0.5])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_a_large_loss_allocates_one_gradient_in_the_inputs_layout(layout, factor):
    """tracemalloc sees large gradients, as they are NumPy's, and the profiler sees the rest."""
    x = torch.randn(2, 21, 160, 160).contiguous(memory_format=layout).requires_grad_()
    labels = labels_for(21, 2, 160, 160)
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        tracemalloc.start()
        (lwt.cross_entropy(x, labels) * factor).backward()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert x.nbytes <= peak < 1.5 * x.nbytes
    assert max(event.cpu_memory_usage for event in profile.function_events) < x.nbytes / 10
    assert x.grad.stride() == x.stride()
    assert_close(x.grad, torch.autograd.grad(F.cross_entropy(x, labels) * factor, x)[0])


@every_reduction
@pytest.mark.parametrize("rows_in_a_chunk", [1, 4, 100])
def test_the_head_in_chunks(monkeypatch, rows_in_a_chunk, reduction):
    monkeypatch.setattr(_linear, "_CHUNK_BYTES", rows_in_a_chunk * 9 * 8)
    inputs, labels = [rand(31, 4), rand(9, 4), rand(9)], labels_for(9, 31)
    options = {"weight": rand(9).detach(), "label_smoothing": 0.25, "reduction": reduction}
    assert_close(
        results(
            lambda x, w, b: lwt.linear_cross_entropy(x, w, labels, linear_bias=b, **options), inputs
        ),
        results(lambda *v: F.cross_entropy(F.linear(*v), labels, **options), inputs),
    )


def test_many_chunks_of_halves_add_up_in_float32(monkeypatch):
    monkeypatch.setattr(_linear, "_CHUNK_BYTES", 1)
    x, labels = torch.ones(600, 1, dtype=torch.bfloat16), torch.zeros(600, dtype=torch.int64)
    head = torch.zeros(2, 1, dtype=torch.bfloat16, requires_grad=True)
    lwt.linear_cross_entropy(x, head, labels, reduction="sum").backward()
    assert head.grad.flatten().tolist() == [-300, 300]


def test_the_head_holds_one_chunk_of_logits(monkeypatch):
    monkeypatch.setattr(_linear, "_CHUNK_BYTES", 5 << 20)
    x, head = rand(2048, 2, dtype=torch.float32), rand(4096, 2, dtype=torch.float32)
    tracemalloc.start()
    lwt.linear_cross_entropy(x, head, torch.arange(2048)).backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 4 << 20 < peak < 6 << 20


def test_the_head_never_sees_an_ignored_row():
    x, head, labels = rand(7, 3), rand(5, 3), labels_for(5, 7)
    spoiled = x.detach().masked_fill(labels[:, None] < 0, math.nan).requires_grad_()
    assert_close(
        results(lambda x, w: lwt.linear_cross_entropy(x, w, labels), [spoiled, head]),
        results(lambda x, w: F.cross_entropy(x @ w.T, labels), [x, head]),
    )


@every_reduction
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_the_head_without_a_counted_row(monkeypatch, dtype, reduction):
    monkeypatch.setattr(_linear, "empty_like", lambda x: torch.full_like(x, math.nan))
    inputs = [rand(*shape, dtype=dtype) for shape in ((7, 3), (5, 3), (5,))]

    def loss(x, head, bias):
        labels = torch.full((7,), -100)
        return lwt.linear_cross_entropy(x, head, labels, linear_bias=bias, reduction=reduction)

    assert not any(part.any() for part in results(loss, inputs))


@every_reduction
def test_the_head_of_one_row(reduction):
    inputs, label = [rand(3), rand(5, 3)], torch.tensor(2)
    assert_close(
        results(lambda x, w: lwt.linear_cross_entropy(x, w, label, reduction=reduction), inputs),
        results(lambda x, w: F.cross_entropy(w @ x, label, reduction=reduction), inputs),
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (
            "CrossEntropyLoss",
            {"weight": torch.arange(4.0), "ignore_index": 1, "label_smoothing": 0.5},
        ),
        ("NLLLoss", {"weight": torch.arange(4.0), "ignore_index": 1}),
        ("MSELoss", {}),
        ("L1Loss", {}),
        ("SmoothL1Loss", {"beta": 0.25}),
        ("BCELoss", {"weight": torch.arange(4.0)}),
        ("BCEWithLogitsLoss", {"weight": torch.arange(4.0), "pos_weight": torch.arange(4.0)}),
        ("KLDivLoss", {"log_target": True}),
    ],
)
def test_a_module_is_pytorchs_with_a_mask(name, options):
    ours, theirs = (
        getattr(api, name)(reduction="sum", **options).double() for api in (lwt, torch.nn)
    )
    x, mask = rand(9, 4), pattern(9)
    target = torch.arange(9) % 4 if name in OF_LABELS.values() else rand(9, 4)
    assert isinstance(ours, type(theirs))
    assert_close(ours(x, target), theirs(x, target))
    assert_close(ours(x, target, mask), theirs(x[mask], target[mask]))


X, Y = torch.ones(3, 4), torch.tensor([0, 1, 2])
LEARNT = torch.ones(4, requires_grad=True)


@pytest.mark.parametrize("name", [*OF_PAIRS, *OF_LABELS, "linear_cross_entropy"])
def test_a_list_in_place_of_any_tensor_is_named(name):
    function = getattr(lwt, name)
    valid = {"input": X, "linear_weight": X, "target": X if name in OF_PAIRS else Y}
    parameters = inspect.signature(function).parameters
    valid = {key: value for key, value in valid.items() if key in parameters}
    for key in {*valid, "weight", "pos_weight", "linear_bias", "mask"} & set(parameters):
        with pytest.raises(TypeError, match=f"^{name}: {key}: got list, needs a tensor"):
            function(**{**valid, key: [1.0]})


def test_autocast_does_not_turn_token_ids_into_hidden_states():
    with torch.autocast("cpu"), pytest.raises(TypeError, match=r"input has torch\.int64"):
        lwt.linear_cross_entropy(X.long(), X, Y)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lwt.mse_loss(X, X, reduction="batchmean"), ValueError, "needs one of 'none'"),
        (lambda: lwt.mse_loss(X, X, weight=X[0]), ValueError, r"weight: has shape \[4\]"),
        (lambda: lwt.mse_loss(X, X, mask=[True] * 3), TypeError, "mask: got list, needs a tensor"),
        (lambda: lwt.mse_loss(X, X, mask=X), TypeError, "mask"),
        (lambda: lwt.mse_loss(X, X, mask=X[0] > 0), ValueError, "mask"),
        (lambda: lwt.l1_loss(X, X, weight=X, mask=X[0] > 0), ValueError, "l1: mask.*from axis 0"),
        (lambda: lwt.kl_div(X, X, reduction="batchmean", mask=X[0] > 0), ValueError, "from axis 0"),
        (lambda: lwt.binary_cross_entropy(X, X[0]), ValueError, r"target: has shape \[4\]"),
        (lambda: lwt.binary_cross_entropy(X * 2, X), ValueError, r"\[0, 0\]"),
        (lambda: lwt.cross_entropy(X, Y + 2), ValueError, "labels.*4"),
        (lambda: lwt.cross_entropy(X, Y.float()), ValueError, r"target: has shape \[3\]"),
        (lambda: lwt.cross_entropy(X, Y, LEARNT), ValueError, "weight: requires grad"),
        (
            lambda: lwt.cross_entropy(X, X * LEARNT, softcap=1.0),
            ValueError,
            "target: requires grad",
        ),
        (lambda: lwt.nll_loss(X, Y.to("meta")), ValueError, "target: is on meta"),
        (lambda: lwt.nll_loss(X, X), TypeError, "labels"),
        (lambda: lwt.linear_cross_entropy(X, X.T, Y), ValueError, r"need \[..., H\] and \[C, H\]"),
        (lambda: lwt.linear_cross_entropy(X, X, Y[:2]), ValueError, r"target: has shape \[2\]"),
        (lambda: lwt.linear_cross_entropy(X, X, Y + 1), ValueError, r"labels.*\[2\]"),
        (lambda: lwt.linear_cross_entropy(X, X.double(), Y), TypeError, "linear_weight: has dtype"),
        (lambda: lwt.linear_cross_entropy(X, X, Y.float()), TypeError, "needs integer labels"),
        (lambda: lwt.linear_cross_entropy(X[0], X, Y[0], shift=True), ValueError, "positions"),
        (lambda: lwt.linear_cross_entropy(X, X, Y * 0 - 100, z_loss=-1), ValueError, "z_loss"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()
