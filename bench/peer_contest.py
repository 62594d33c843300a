"""One job, as lanewise and as each of its peers would spell it.

A call takes a turn, which picks its mask, and an output, which is None if it allocates. The first
peer of each contest is the plain spelling, and all the others are checked against it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

Array = Any
Call = Callable[[int, Any], Any]

POLARS, ARROW, ARROW_RS, OPENCV = "Polars", "Arrow", "arrow-rs", "OpenCV"
NUMBA, XGRAMMAR, COMPILED = "Numba", "xgrammar", "torch.compile"
DUCKDB = "DuckDB"
TUNED = (POLARS, ARROW, ARROW_RS, DUCKDB, OPENCV, NUMBA, XGRAMMAR, COMPILED)

NUMPY, TORCH = "NumPy", "PyTorch"
# Several NumPy calls, put together to be faster than the call that NumPy has for the job.
COMPOSED = "NumPy composed"
# lanewise itself, on a bit mask that starts at bit 0.
ALIGNED = "offset 0"

TAKE_TENSORS = (TORCH, COMPILED, XGRAMMAR)


@dataclass(frozen=True)
class Peer:
    library: str
    call: Call
    allocates: bool = False
    takes_bits: bool = False


@dataclass
class Contest:
    ours: Call
    out: Any
    peers: list[Peer]
    turns: int = 1
    ours_with_bits: Call | None = None
    tolerance: float = 0
    # What `out` holds before a checked call, if that call reads it.
    initial: Array | None = None
    # The peak bytes that lanewise may use, given those of the first peer.
    memory_target: Callable[[float], float] | None = None
    # Compares two results that are no arrays.
    same: Callable[[Any, Any], bool] | None = None
    # In place of the row's, where only the data tells.
    elements: int | None = None

    def add_torch(self, arrays: Sequence[Array], spell: Callable[..., list[Peer]]) -> None:
        """`spell` gets the arrays as tensors, unless their strides are ones that PyTorch lacks."""
        if all(stride >= 0 for array in arrays for stride in array.strides):
            self.peers += spell(*map(torch.from_numpy, arrays))

    def in_place(self, x: Array) -> Contest:
        self.out, self.initial = x, x.copy()
        # Numba's loops are written for an output apart from their inputs.
        self.peers = [peer for peer in self.peers if not peer.allocates and peer.library != NUMBA]
        return self
