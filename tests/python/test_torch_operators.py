"""The registered operators of lanewise.torch, under PyTorch's compilers and tracers."""

import doctest
from pathlib import Path

import pytest
import torch
from support import run_python
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only
from torch_cases import CASES, every_case, results

import lanewise as lw
import lanewise.torch as lwt


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()
    # Older releases need this for any result whose size depends on data, their own included.
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        yield


class Recorder(TorchDispatchMode):
    """Keeps the first call of each of lanewise's operators."""

    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "lanewise":
            self.calls.setdefault(operator, args)
        return operator(*args, **kwargs or {})


def calls_of(case):
    with Recorder() as recorder:
        got = results(case.ours, case.inputs())
        # The second derivative's route is the one that recomputes a loss.
        if not case.has_second_derivative:
            inputs = case.inputs()
            torch.autograd.grad(case.ours(*inputs).sum(), inputs, create_graph=True)
    assert_close(got, results(case.theirs, case.inputs()))
    return recorder.calls


@every_case
def test_opcheck(case):
    for operator, args in calls_of(case).items():
        has_derivative = not operator.name().endswith(("_backward", "route"))

        def leaf(x, has_derivative=has_derivative):
            return x.detach().clone().requires_grad_(x.requires_grad and has_derivative)

        outcomes = torch.library.opcheck(operator, tree_map_only(torch.Tensor, leaf, args))
        assert set(outcomes.values()) == {"SUCCESS"}


def test_the_cases_reach_every_operator():
    reached = {operator.name() for case in CASES.values() for operator in calls_of(case)}
    names = torch._C._dispatch_get_all_op_names()
    assert reached == {name for name in names if name.startswith("lanewise::")}


@every_case
def test_fullgraph(case):
    compiled = torch.compile(lambda *x: case.ours(*x), backend="aot_eager", fullgraph=True)
    inputs = case.inputs()
    assert_close(results(compiled, inputs, 0.5), results(case.theirs, inputs, 0.5))


def training_step(api, x, head, labels, live):
    scores = api.softmax(x @ x.mT, -1)
    hidden = api.where(live[..., None], api.minimum(scores @ x, x.flip(1)), 0.0)
    logits = (hidden @ head.T).transpose(1, 2)
    return api.cross_entropy(logits, labels) + api.mse_loss(hidden, x)


class Plain:
    softmax, where, minimum = torch.softmax, torch.where, torch.minimum
    cross_entropy = staticmethod(torch.nn.functional.cross_entropy)
    mse_loss = staticmethod(torch.nn.functional.mse_loss)


def batch(size, steps):
    torch.manual_seed(size)
    x, head = torch.randn(size, steps, 6), torch.randn(11, 6)
    labels = torch.randint(11, (size, steps))
    return [x.requires_grad_(), head.requires_grad_()], (labels, labels > 2)


def test_one_graph_serves_every_size():
    compiled = torch.compile(training_step, backend="aot_eager", fullgraph=True, dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for size, steps in (3, 4), (5, 9):
            inputs, rest = batch(size, steps)
            assert_close(
                results(lambda *x, rest=rest: compiled(lwt, *x, *rest), inputs),
                results(lambda *x, rest=rest: training_step(Plain, *x, *rest), inputs),
            )


def test_inductor():
    """It checks each result's strides. A graph of only our operators needs no C++ compiler."""

    def loss(x, labels):
        return lwt.cross_entropy(lwt.flip(x, 1).transpose(1, 2), labels)

    (x, _), (labels, _) = batch(3, 4)
    compiled = torch.compile(loss, fullgraph=True)
    assert_close(
        results(lambda x: compiled(x, labels % 6), [x]), results(lambda x: loss(x, labels % 6), [x])
    )


def test_a_compiled_jvp_is_an_error_too():
    def tangent(x):
        return torch.func.jvp(lambda x: lwt.flip(x, 0), (x,), (x,))[1]

    with pytest.raises(NotImplementedError, match=r"under torch\.func"):
        torch.compile(tangent, backend="aot_eager")(torch.ones(3))


def test_compiled_autocast():
    def loss(x, head, labels):
        with torch.autocast("cpu", torch.bfloat16):
            return lwt.linear_cross_entropy(x, head, labels) + lwt.l1_loss(x @ head.T @ head, x)

    inputs, (labels, _) = batch(3, 4)
    compiled = torch.compile(loss, backend="aot_eager", fullgraph=True)
    got = results(lambda *x: compiled(*x, labels), inputs)
    assert got[0].dtype == torch.float32
    assert_close(got, results(lambda *x: loss(*x, labels), inputs))


class Step(torch.nn.Module):
    def forward(self, *args):
        return training_step(lwt, *args)


def test_an_exported_program_follows_new_data():
    (x, head), rest = batch(3, 4)
    exported = torch.export.export(Step(), (x.detach(), head.detach(), *rest)).module()
    assert_close(exported(x * 2, head, *rest), training_step(Plain, x * 2, head, *rest))


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="newer releases have dropped it")
@pytest.mark.filterwarnings("ignore")
def test_jit_trace_follows_a_selection_and_refuses_a_loss():
    x = torch.arange(4.0)
    assert_close(torch.jit.trace(lambda x: lwt.flip(x, 0), x)(x * 2), x.flip(0) * 2)
    with pytest.raises(RuntimeError, match="not supported"):
        torch.jit.trace(lambda x: lwt.mse_loss(x, x), x)


def test_a_default_device_does_not_move_results():
    inputs = {name: case.inputs() for name, case in CASES.items()}
    with torch.device("meta"):
        got = {name: case.ours(*inputs[name]) for name, case in CASES.items()}
    assert_close(got, {name: case.theirs(*inputs[name]) for name, case in CASES.items()})


def test_a_plain_call_points_here():
    with pytest.raises(ValueError, match=r"requires grad.*lanewise\.torch"):
        lw.reverse(torch.ones(2, requires_grad=True))


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="counts threads in /proc")
def test_pytorchs_thread_setting_governs_in_any_thread():
    script = """if True:
        import os, sys, threading
        import lanewise
        assert "torch" not in sys.modules
        import lanewise.torch as lwt, numpy as np, torch

        def print_new_threads():
            # The thread before this one may still be listed, and end meanwhile.
            before = set(os.listdir("/proc/self/task"))
            lwt.flip(torch.from_numpy(np.ones(1 << 22)), 0)
            print(len(set(os.listdir("/proc/self/task")) - before))

        for count in 1, 3:
            torch.set_num_threads(count)
            thread = threading.Thread(target=print_new_threads)
            thread.start()
            thread.join()
    """
    none, some = map(int, run_python("-c", script).split())
    assert none == 0
    assert some >= 2


def test_the_manuals_examples():
    manual = (Path(__file__).parents[2] / "docs" / "pytorch.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(manual, {}, "pytorch.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 0
    assert failed == 0
    assert [name for name in lwt.__all__ if f"`{name}" not in manual] == []
