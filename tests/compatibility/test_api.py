"""Uses every name of release 0.1.0's Python package."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import torch

import lanewise as lw

X = np.array([1, 2, 3, 4], np.float32)
ODD = np.array([True, False, True, False])
SQUARE = X.reshape(2, 2)
CUBE = np.arange(1, 9, dtype=np.float32).reshape(2, 2, 2)
A = np.array([1, math.nan, 1, 5], np.float32)
B = np.array([math.nan, 2, 3, 4], np.float32)


def check(function: Callable[..., Any], wanted: Any, /, **arguments: Any) -> None:
    """Calls by keyword, by position in the same order, and with `out`."""
    result = function(**arguments)
    np.testing.assert_array_equal(result, wanted)
    np.testing.assert_array_equal(function(*arguments.values()), wanted)
    out = np.zeros_like(result)
    function(**arguments, out=out)
    np.testing.assert_array_equal(out, wanted)


def entries(bits: lw.Bits) -> str:
    return "".join(str(int(entry)) for entry in lw.unpack(bits))


def test_runtime() -> None:
    assert lw.__version__.startswith("0.")
    chosen = lw.isa()
    lw.set_isa(name=lw.available_isas()[0])
    assert lw.isa() == "scalar"
    lw.set_isa(chosen)
    lw.set_max_threads(count=1)
    assert lw.count(mask=ODD) == 2
    lw.set_max_threads(0)
    assert lw.count(ODD) == 2


def test_errors() -> None:
    with pytest.raises(ValueError, match="reverse"):
        lw.reverse(X, 0, out=np.zeros(3, np.float32))
    with pytest.raises(TypeError, match="reverse"):
        lw.reverse(X, 0, out=np.zeros(4, np.int32))


def test_tensors() -> None:
    result: torch.Tensor = lw.compress(torch.from_numpy(X), torch.from_numpy(ODD))
    assert torch.equal(result, torch.tensor([1.0, 3.0]))


def test_bits() -> None:
    bits = lw.Bits(buffer=b"\x06", shape=4, offset=1)
    assert (bytes(bits.buffer), bits.shape, bits.offset) == (b"\x06", (4,), 1)
    assert entries(bits) == entries(lw.Bits(b"\x06", (4,), 1)) == "1100"
    odd = lw.pack(mask=ODD)
    results = [~bits, bits & odd, bits | odd, bits ^ odd]
    assert [entries(result) for result in results] == ["0011", "1000", "1110", "0110"]
    mixed = [ODD & bits, ODD | bits, ODD ^ bits, bits & ODD]
    assert [lw.count(result) for result in mixed] == [1, 3, 2, 1]
    with pytest.raises((TypeError, ValueError)):
        bool(bits)

    assert entries(lw.compress(bits, ODD)) == "10"
    assert entries(lw.compare(X, "<", 2, packed=True)) == "1000"
    out = lw.Bits(bytearray(1), 4)
    lw.pack(ODD, out=out)
    assert entries(out) == "1010"


def test_masks() -> None:
    for op, wanted in {
        "<": [1, 0, 0, 0],
        "<=": [1, 1, 0, 0],
        ">": [0, 0, 1, 1],
        ">=": [0, 1, 1, 1],
        "==": [0, 1, 0, 0],
        "!=": [1, 0, 1, 1],
    }.items():
        check(lw.compare, wanted, a=X, op=op, b=2, packed=False)
    for op, wanted in {"&": [1, 0, 0, 0], "|": [1, 1, 1, 0], "^": [0, 1, 1, 0]}.items():
        check(lw.combine, wanted, a=ODD, op=op, b=X < 3)
    check(lw.unpack, ODD, bits=lw.pack(ODD))
    check(lw.nonzero, [0, 2], mask=ODD)


def test_minimum_and_maximum() -> None:
    nan = math.nan
    check(lw.minimum, [nan, nan, 1, 4], inputs=[A, B], nan="propagate", return_winner=False)
    check(lw.minimum, [1, nan, 1, 4], inputs=[A, B], nan="keep_first")
    check(lw.maximum, [1, 2, 3, 5], inputs=[A, B, 0], nan="skip", return_winner=False)
    assert lw.minimum([A, B], return_winner=True)[1].tolist() == [1, 0, 0, 1]

    best, winner = np.zeros_like(X), np.zeros(4, np.uint8)
    lw.maximum([A, B], "skip", return_winner=True, out=(best, winner))
    routed = [[1, 0, 0, 4], [0, 2, 3, 0]]
    assert [grad.tolist() for grad in lw.route(winner, X, 2)] == routed
    grads = [np.zeros_like(X), np.zeros_like(X)]
    lw.route(winner=winner, grad=X, k=2, out=grads)
    assert [grad.tolist() for grad in grads] == routed


def test_selection() -> None:
    check(lw.compress, [[2], [4]], x=SQUARE, mask=[False, True], axis=1)
    check(lw.compress_if, [2, 3, 4], x=X, op=">", scalar=1)
    check(lw.expand, [[9, 2], [9, 4]], values=SQUARE[:, 1:], mask=[False, True], axis=1, fill=9)
    check(lw.masked_fill, [0, 2, 0, 4], x=X, mask=ODD, value=0)
    check(lw.where, [1, 9, 3, 9], mask=ODD, a=X, b=9)
    assert lw.masked_copy(values=X, mask=ODD, dst=np.zeros_like(X)).tolist() == [1, 0, 2, 0]
    assert lw.masked_copy(X, ODD, np.ones_like(X)).tolist() == [1, 1, 2, 1]


def test_reversal() -> None:
    check(lw.reverse, [[3, 4], [1, 2]], x=SQUARE, axes=0)
    wanted = [[2, 1], [3, 4]]
    check(lw.reverse_sequences, wanted, x=SQUARE, lengths=[2, 1], time_axis=1, batch_axis=0)


def test_sequence_masks() -> None:
    for mode, wanted in {
        "sequence": [[1, 2], [3, 0]],
        "window": [[0, 0], [0, 4]],
        "upper": [[1, 0], [3, 4]],
        "upperdiag": [[0, 0], [3, 0]],
        "lower": [[1, 2], [0, 4]],
        "lowerdiag": [[0, 2], [0, 0]],
    }.items():
        rest = {"axis": 1, "batch": None, "repeat_from_axis": None, "radius": 0, "fill": 0}
        check(lw.sequence_mask, wanted, x=SQUARE, mode=mode, positions=[2, 1], **rest)
    batched = lw.sequence_mask(CUBE, "sequence", [2, 1], axis=2, batch=0)
    assert batched.ravel().tolist() == [1, 2, 3, -math.inf, 5, 6, 7, -math.inf]
    repeated = lw.sequence_mask(CUBE, "sequence", [2, 1], repeat_from_axis=2, fill=0)
    assert repeated.ravel().tolist() == [1, 2, 3, 4, 5, 6, 0, 0]

    band = {"left": 1, "right": 0, "offset": 2, "starts": 0, "lengths": 4, "fill": 0}
    check(lw.band_mask, [[0, 2, 3, 0], [0, 0, 7, 8]], x=CUBE.reshape(2, 4), **band)
    padded = lw.band_mask(CUBE, starts=[1, 0], lengths=[2, 1], fill=0)
    assert padded.ravel().tolist() == [0, 2, 0, 4, 5, 0, 7, 0]


def test_loss() -> None:
    loss = lw.mse(X, np.zeros_like(X), reduction="mean")
    assert (loss.value, loss.sum, loss.weight, float(loss)) == (7.5, 30, 4, 7.5)
    assert loss == lw.Loss(7.5, 30, 4) == lw.Loss(value=7.5, sum=30, weight=4)


# Only the first row counts: the mask leaves out the second, and the third has the ignored label.
PAIRS = {"x": np.array([0.5, 0.25], np.float32), "target": np.zeros(2, np.float32)}
CLASSES = {
    "x": np.array([[-1, -1], [5, 6], [7, 8]], np.float32),
    "labels": [1, 0, 7],
    "weights": [1.0, 3.0],
    "ignore_index": 7,
}


@pytest.mark.parametrize(
    ("function", "arguments", "value", "first_grad"),
    [
        (lw.mse, PAIRS, 0.25, 2),
        (lw.l1, PAIRS, 0.5, 2),
        (lw.smooth_l1, {**PAIRS, "beta": 2}, 0.0625, 0.5),
        (lw.bce, PAIRS, math.log(2), 4),
        (lw.nll, CLASSES, 3, [0, -6]),
        (lw.cross_entropy, {**CLASSES, "label_smoothing": 0.5}, 2.5 * math.log(2), [2, -2]),
    ],
)
def test_losses(
    function: Callable[..., lw.Loss], arguments: dict[str, Any], value: float, first_grad: Any
) -> None:
    rows = len(arguments["x"])
    grad, each = np.ones_like(arguments["x"]), np.ones(rows, np.float32)
    mask = [True, False, True][:rows]
    options = {"mask": mask, "reduction": "sum", "grad": grad, "grad_scale": 2, "each": each}
    assert function(*arguments.values(), **options).value == pytest.approx(value)
    assert function(**arguments, **options).value == pytest.approx(value)
    assert grad[0] == pytest.approx(first_grad)
    assert not grad[1:].any()
    assert each == pytest.approx([value, 0, 0][:rows])
