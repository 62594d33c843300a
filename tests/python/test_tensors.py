"""Tensors that are not plain memory, and the modes of PyTorch in which a call would be lost."""

import pytest
import torch
from support import assert_same
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.flop_counter import FlopCounterMode

import lanewise as lw

t = torch.tensor([3.0, 1, 4, 1])
keep = torch.tensor([True, False, True, False])


class Wrapper(torch.Tensor):
    """Holds no memory of its own, like a DTensor or a quantized weight."""

    @staticmethod
    def __new__(cls, like):
        return cls._make_wrapper_subclass(
            cls, like.shape, like.stride(), like.storage_offset(), dtype=like.dtype
        )

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        raise NotImplementedError


def resized(whole, start, size):
    part = whole[start:]
    whole.untyped_storage().resize_(size)
    return part


# Each passes `use` a tensor like `whole[start:]`.
KINDS = {
    "FakeTensor": lambda use, whole, start: use(FakeTensorMode().from_tensor(whole)[start:]),
    "Wrapper": lambda use, whole, start: use(Wrapper(whole[start:])),
    "functionalized": lambda use, whole, start: torch.func.functionalize(lambda x: use(x[start:]))(
        whole
    ),
    "vmap": lambda use, whole, start: torch.vmap(lambda x: use(x[start:]))(whole[None]),
    "freed": lambda use, whole, start: use(resized(whole, start, 0)),
    "shrunk": lambda use, whole, start: use(resized(whole, start, whole.nbytes - 1)),
    "zero tensor": lambda use, whole, start: use(
        torch._efficientzerotensor(whole.shape, dtype=whole.dtype)[start:]
    ),
}
USES = [
    lw.copy,
    lw.count,
    lambda x: lw.copy(torch.ones(4, dtype=torch.int32), out=x),
    lambda x: lw.where(keep, 0, x),
    lambda x: lw.route(x, t, 2),
    lambda x: lw.Bits(x, 8),
    lambda x: lw.reverse(t, x),
]


@pytest.mark.parametrize("start", [0, 100_000])
@pytest.mark.parametrize("kind", KINDS)
def test_a_tensor_without_its_memory_is_named(kind, start):
    for use in USES:
        whole = torch.ones(start + 4, dtype=torch.int32)
        with pytest.raises(TypeError, match=f"is a .*{kind}.*, needs a dense tensor"):
            KINDS[kind](use, whole, start)


def test_a_strided_view_may_end_where_its_storage_does():
    whole = torch.arange(12.0)
    part = whole.reshape(3, 4)[1:, :3].T
    whole.untyped_storage().resize_(44)
    assert lw.copy(part).tolist() == [[4, 8], [5, 9], [6, 10]]
    whole.untyped_storage().resize_(43)
    with pytest.raises(TypeError, match="shrunk"):
        lw.copy(part)


def test_bits_notice_that_their_storage_was_freed():
    words = torch.zeros(8, dtype=torch.uint8)
    bits = lw.Bits(words[4:], 8)
    words.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="freed"):
        lw.count(bits)


def test_an_option_is_not_read_from_a_freed_storage():
    whole = torch.ones(100_000)
    beta = whole[-1]
    whole.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match=r"beta: .*freed"):
        lw.smooth_l1(t, t, beta)


def test_subclasses_with_memory_are_read():
    class Tagged(torch.Tensor):
        pass

    for tensor in t.as_subclass(Tagged), torch.nn.Parameter(t, requires_grad=False):
        assert_same(lw.reverse(tensor), t.flip(0))


TRACERS = {
    "make_fx": lambda function: make_fx(function)(t.clone()),
    "pre-dispatch": lambda function: make_fx(function, pre_dispatch=True)(t.clone()),
    "symbolic": lambda function: make_fx(function, tracing_mode="symbolic")(t.clone()),
}
if hasattr(torch.jit, "trace"):  # Newer releases have dropped it.
    TRACERS["jit"] = lambda function: torch.jit.trace(function, t.clone())


@pytest.mark.parametrize("trace", TRACERS.values(), ids=TRACERS)
def test_a_tracer_never_misses_a_call(trace):
    for function in [
        lambda x: lw.reverse(x) + x,
        lambda x: lw.masked_fill(x, [1, 0, 1, 0], 0, out=x) + 1,
        lambda x: x * lw.count(x > 2),
        lambda x: x * lw.Loss(x.sum(), 0, 0).value,
    ]:
        with pytest.raises(ValueError, match=r"is being traced by .*torch\.library\.custom_op"):
            trace(function)


@torch.library.custom_op("lanewise_test::reverse", mutates_args=())
def traceable_reverse(x: torch.Tensor) -> torch.Tensor:
    return lw.reverse(x)


traceable_reverse.register_fake(torch.empty_like)


@pytest.mark.parametrize("trace", TRACERS.values(), ids=TRACERS)
def test_a_custom_op_can_be_traced(trace):
    assert_same(trace(lambda x: traceable_reverse(x))(t + 1), t.flip(0) + 1)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_torch_compile_runs_a_call_outside_its_graph():
    @torch.compile(backend="aot_eager")
    def model(x):
        y = x + 1
        lw.masked_fill(y, keep, 0, out=y)
        return lw.reverse(y) * 2

    for x in t, t + 1:
        assert_same(model(x), (x + 1).masked_fill(keep, 0).flip(0) * 2)


def test_modes_that_record_nothing_are_no_obstacle():
    with torch.device("cpu"), FlopCounterMode(display=False):
        assert_same(lw.reverse(t), t.flip(0))


def test_a_tangent_is_never_dropped():
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(t.clone(), t)
        for call in [
            lambda: lw.reverse(dual),
            lambda: lw.copy(t, out=dual),
            lambda: lw.masked_fill(t, keep, dual[0]),
        ]:
            with pytest.raises(ValueError, match="has a forward-mode tangent"):
                call()
        assert_same(lw.reverse(dual.detach()), t.flip(0))
    with pytest.raises(TypeError, match="jvp"):
        torch.func.jvp(lw.reverse, (t,), (t,))


def test_an_inference_tensor_is_written_outside_its_mode_too():
    with torch.inference_mode():
        logits = t.clone()
    assert lw.masked_fill(logits, keep, 0, out=logits).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("name", [n for n in dir(torch) if n.startswith(("float8_", "float4_"))])
def test_every_narrow_float_moves(name):
    raw, dtype = torch.tensor([1, 2, 3, 4], dtype=torch.uint8), getattr(torch, name)
    result = lw.expand(lw.compress(raw.view(dtype), keep), keep)
    assert (result.dtype, result.view(torch.uint8).tolist()) == (dtype, [1, 0, 3, 0])
    with pytest.raises(TypeError, match=f"has dtype torch.{name}"):
        lw.compare(raw.view(dtype), "<", 1)
