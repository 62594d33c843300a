"""Every call of lanewise.torch, in each of the ways that eager training uses autograd."""

import pytest
import torch
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch_cases import every_case, results

pytestmark = every_case


@pytest.mark.parametrize("upstream", [1.0, -0.375])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_it_equals_pytorch(case, dtype, upstream):
    inputs = case.inputs(dtype)
    assert_close(results(case.ours, inputs, upstream), results(case.theirs, inputs, upstream))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_halves_keep_their_dtype(case, dtype):
    inputs = case.inputs(dtype)
    wanted = results(case.theirs, [x.detach().float().requires_grad_() for x in inputs])
    for got, exact in zip(results(case.ours, inputs), wanted, strict=True):
        assert got.dtype == dtype
        tolerance = 4 * torch.finfo(dtype).eps * exact.abs().max().item()
        assert_close(got.float(), exact, rtol=0, atol=tolerance)


def test_strided_inputs(case):
    inputs = case.inputs()
    reordered = [x.transpose(0, -1).contiguous().transpose(0, -1) for x in inputs]
    spaced = [torch.stack([x, x], -1)[..., 0] for x in inputs]
    for strided in reordered, spaced:
        assert_close(results(case.ours, strided), results(case.theirs, inputs))


def test_gradcheck(case):
    assert gradcheck(case.ours, case.inputs(), fast_mode=True)


def test_a_second_derivative_is_right_or_an_error(case):
    inputs = case.inputs()
    if case.has_second_derivative:
        assert gradgradcheck(case.ours, inputs, fast_mode=True)
        return
    grads = torch.autograd.grad(case.ours(*inputs).sum(), inputs, create_graph=True)
    assert_close(grads, torch.autograd.grad(case.theirs(*inputs).sum(), inputs))
    for grad in grads:
        with pytest.raises(NotImplementedError, match="has no second derivative"):
            grad.sum().backward(retain_graph=True)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_without_grad(case, mode):
    parameters = case.inputs()
    with mode():
        for inputs in parameters, case.inputs(requires_grad=False):
            output = case.ours(*inputs)
            assert not output.requires_grad
            assert_close(output, case.theirs(*inputs))


def test_each_input_may_be_the_only_one_that_requires_grad(case):
    for index, wanted in enumerate(results(case.theirs, case.inputs())[1:]):
        inputs = case.inputs(requires_grad=False)
        only = [inputs[index].requires_grad_()]
        assert_close(results(lambda _, inputs=inputs: case.ours(*inputs), only)[1], wanted)


def test_gradients_accumulate_through_a_retained_graph(case):
    def accumulated(function):
        inputs = case.inputs()
        output = function(*inputs).square().sum()
        for factor in 1, 1, 0.25:
            (output * factor).backward(retain_graph=True)
            for x in inputs:
                x.grad *= 3
        function(*inputs).sum().backward()
        return [x.grad for x in inputs]

    assert_close(accumulated(case.ours), accumulated(case.theirs))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_autocast_gives_the_dtype_that_pytorch_does(case, dtype):
    inputs = case.inputs(dtype)
    with torch.autocast("cpu", torch.bfloat16):
        got, wanted = results(case.ours, inputs), results(case.theirs, inputs)
    assert_close(got, wanted, rtol=0.05, atol=0.03)


def test_checkpoint(case):
    inputs = case.inputs()
    got = results(lambda *args: checkpoint(case.ours, *args, use_reentrant=False), inputs)
    assert_close(got, results(case.theirs, inputs))


def test_a_result_may_be_written_to(case):
    output = case.ours(*case.inputs(torch.bfloat16))
    doubled = output.detach() * 2
    assert_close(output.mul_(2), doubled)


def test_a_gradient_that_is_a_lazy_zero(case):
    inputs = case.inputs()
    for grad in torch.autograd.grad(case.ours(*inputs).sgn().sum(), inputs):
        assert not grad.any()


def test_forward_mode_is_an_error(case):
    for requires_grad in False, True:
        with forward_ad.dual_level():
            duals = [forward_ad.make_dual(x, x) for x in case.inputs(requires_grad=requires_grad)]
            with pytest.raises((ValueError, NotImplementedError), match=r"tangent|jvp"):
                case.ours(*duals)
    inputs = tuple(case.inputs(requires_grad=False))
    with pytest.raises(NotImplementedError, match=r"under torch\.func"):
        torch.func.jvp(case.ours, inputs, inputs)


def test_another_device_is_an_error(case):
    with pytest.raises(ValueError, match=r"^\w+: .*: is on meta, needs to be on the CPU"):
        case.ours(*[x.to("meta") for x in case.inputs()])
