"""SIMD kernels that compare, mask, select, reverse and score NumPy arrays and PyTorch tensors.

Arguments are read where they lie, at any strides. A result is the kind of array that the first
data argument is, or is written to `out`. In every function a set mask entry selects.
"""

import copyreg as _copyreg
import operator as _operator

from lanewise._core import (
    Bits,
    Loss,
    available_isas,
    band_mask,
    bce,
    combine,
    compare,
    compress,
    compress_if,
    copy,
    count,
    cross_entropy,
    expand,
    isa,
    l1,
    masked_copy,
    masked_fill,
    maximum,
    minimum,
    mse,
    nll,
    nonzero,
    pack,
    reverse,
    reverse_sequences,
    route,
    sequence_mask,
    set_isa,
    set_max_threads,
    smooth_l1,
    unpack,
    where,
)
from lanewise._core import __version__ as __version__

__all__ = [
    "Bits",
    "Loss",
    "available_isas",
    "band_mask",
    "bce",
    "combine",
    "compare",
    "compress",
    "compress_if",
    "copy",
    "count",
    "cross_entropy",
    "expand",
    "isa",
    "l1",
    "masked_copy",
    "masked_fill",
    "maximum",
    "minimum",
    "mse",
    "nll",
    "nonzero",
    "pack",
    "reverse",
    "reverse_sequences",
    "route",
    "sequence_mask",
    "set_isa",
    "set_max_threads",
    "smooth_l1",
    "unpack",
    "where",
]

# Functions pickle by name, as Python's own do, so that a process pool can be handed one.
_copyreg.pickle(type(count), _operator.attrgetter("__name__"))
