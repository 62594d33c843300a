"""Imports, threads and child processes."""

import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support import assert_same, run_python, to_bools

import lanewise as lw

TWO_THREADS = os.environ | {"OMP_NUM_THREADS": "2"}


def test_torch_is_imported_only_by_the_caller():
    script = """
import sys, numpy, lanewise
try:
    lanewise.reverse("not an array", 0)
except TypeError:
    print(lanewise.where([True, False], numpy.arange(2), 5), "torch" in sys.modules)
"""
    assert run_python("-c", script) == "[0 5] False\n"


ORDERS = pytest.mark.parametrize("order", ["lanewise, torch", "torch, lanewise"])

# Workers stay, so the threads that a first large call adds tell the size of its team.
WORKERS = """
import os, numpy
def workers():
    before = len(os.listdir("/proc/self/task"))
    lanewise.reverse(numpy.zeros(4_000_000))
    return len(os.listdir("/proc/self/task")) - before
"""


@ORDERS
def test_one_openmp_runtime_serves_both(order):
    script = f"""
import {order}
{WORKERS}
torch.set_num_threads(6)
print(len({{line.split()[-1] for line in open("/proc/self/maps") if "libgomp" in line}}), workers())
x = torch.arange(4_000_000)
assert torch.equal(lanewise.reverse(x), x.flip(0))
"""
    runtimes, workers = map(int, run_python("-c", script, env=TWO_THREADS).split())
    assert runtimes == 1
    assert workers >= 5


def test_without_pytorch_there_are_threads_and_no_openmp():
    script = f"""
import lanewise
{WORKERS}
print(workers(), "/libgomp" in open("/proc/self/maps").read())
"""
    assert run_python("-c", script, env=TWO_THREADS) == "1 False\n"


def test_calls_move_to_pytorchs_threads_once_it_is_imported():
    script = f"""
import lanewise
{WORKERS}
workers()
import torch
torch.set_num_threads(6)
torch.ones(4_000_000).flip(0)
lanewise.set_max_threads(6)
import ctypes
print(hasattr(ctypes.CDLL(None), "omp_pause_resource_all"), workers())
"""
    # Calls stay on lanewise's own pool if the runtime is too old, and that starts four more.
    assert run_python("-c", script, env=TWO_THREADS) in ("True 0\n", "False 4\n")


@pytest.mark.parametrize(
    ("setting", "reaches"), [("torch.set_num_threads", False), ("lanewise.set_max_threads", True)]
)
def test_which_setting_reaches_another_thread(setting, reaches):
    script = f"""
import torch, lanewise, concurrent.futures
{WORKERS}
{setting}(6)
print(concurrent.futures.ThreadPoolExecutor().submit(workers).result() >= 5)
"""
    assert run_python("-c", script, env=TWO_THREADS) == f"{reaches}\n"


@ORDERS
def test_a_forked_child_uses_pytorch_after_a_large_call(order):
    script = f"""
import {order}
import multiprocessing, numpy
x = numpy.arange(4_000_000)
lanewise.reverse(x)
def work():
    return int(torch.from_numpy(x).flip(0)[0]), int(lanewise.reverse(x)[0])
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.apply_async(work).get(30))
print(lanewise.reverse(x)[0])
"""
    assert run_python("-c", script, env=TWO_THREADS).split() == ["3999999"] * 3


def test_the_first_import_may_come_after_a_fork():
    script = """
import multiprocessing, torch
x = torch.arange(4_000_000).flip(0).numpy()
def work():
    import lanewise
    return lanewise.reverse(x, 0)[0]
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work).get(60))
"""
    assert run_python("-c", script, env=TWO_THREADS) == "0\n"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_process_pool(method):
    script = f"""
import multiprocessing, numpy, lanewise
x = numpy.arange(4_000_000.0)
lanewise.reverse(x, 0)
with multiprocessing.get_context("{method}").Pool(1) as pool:
    call = lambda function, *arguments: pool.apply_async(function, arguments).get(60)
    print(call(lanewise.count, call(lanewise.compare, x, "<", 7, True)))
    print(call(lanewise.mse, x, x + 2))
"""
    expected = "7\nLoss(value=4.0, sum=16000000.0, weight=4000000.0)\n"
    assert run_python("-c", script, env=TWO_THREADS) == expected


@pytest.mark.parametrize("protocol", range(2, pickle.HIGHEST_PROTOCOL + 1))
def test_pickling(protocol):
    def copy(value):
        return pickle.loads(pickle.dumps(value, protocol))

    assert copy(lw.Loss(0.5, 1, 2)) == lw.Loss(0.5, 1, 2) != lw.Loss(0.5, 2, 4)
    words = np.arange(12, dtype="i2").reshape(4, 3)
    for buffer in words, words[::-1, 1:], torch.from_numpy(words), memoryview(words.tobytes()):
        bits = lw.Bits(buffer, (4, 20), offset=1)
        assert_same(to_bools(copy(bits)), to_bools(bits))


def test_a_large_call_releases_the_gil():
    x = np.zeros(1_000_000)
    go, other_ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and other_ran.set())
    other.start()
    # With no forced switch, the other thread can run only while this one lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        ran_meanwhile = any(
            lw.reverse(x, 0, out=x) is x and other_ran.is_set() for _ in range(5000)
        )
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert ran_meanwhile


def test_the_interpreter_exits_while_a_daemon_thread_is_in_a_call():
    script = """
import threading, numpy, lanewise
x, busy = numpy.zeros(100_000), threading.Event()
def work():
    while True:
        lanewise.reverse(x, 0, out=x)
        busy.set()
threading.Thread(target=work, daemon=True).start()
print(busy.wait(60))
"""
    assert run_python("-c", script) == "True\n"


def test_many_threads_call_at_once():
    x = np.arange(1_000_000)
    limits = range(0, x.size, 50_000)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda limit: lw.compress_if(x, "<", limit), limits)
    for limit, result in zip(limits, results, strict=True):
        assert_same(result, x[:limit])


def test_the_thread_count_changes_no_bit():
    x, target = np.random.default_rng(0).standard_normal((2, 2_000_000), np.float32)
    losses = set()
    for threads in 1, 3, 0:
        lw.set_max_threads(threads)
        losses.add(lw.mse(x, target))
    assert len(losses) == 1


def test_forcing_a_tier():
    script = """
import lanewise
print(lanewise.isa())
lanewise.set_isa(lanewise.available_isas()[-1])
print(lanewise.isa())
"""
    printed = run_python("-c", script, env=os.environ | {"LANEWISE_ISA": "scalar"})
    assert printed.split() == ["scalar", lw.available_isas()[-1]]
