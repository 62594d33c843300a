# mypy: disable-error-code="overload-overlap"
import datetime
import decimal
from collections.abc import Iterable, Sequence
from typing import (
    Any,
    Literal,
    NoReturn,
    Protocol,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    final,
    overload,
)

import numpy as np
from numpy.typing import DTypeLike, NDArray
from torch import Tensor
from torch import dtype as TorchDType
from typing_extensions import Buffer

# A result is the kind of array that went in. Without PyTorch installed, Tensor reads as Any.
_A = TypeVar("_A", NDArray[Any], Tensor)

class _HasArray(Protocol):
    def __array__(self) -> Any: ...

class _HasArrayInterface(Protocol):
    @property
    def __array_interface__(self) -> Any: ...

class _HasDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

class _HasArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...

class _HasArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...

_Arrow: TypeAlias = _HasArrowArray | _HasArrowStream
_Array: TypeAlias = NDArray[Any] | Tensor
# These give NumPy arrays. A tensor fits too, so their overloads come last.
_Foreign: TypeAlias = _HasArray | _HasArrayInterface | _HasDLPack | Buffer
_Data: TypeAlias = _Array | _Foreign
_Mask: TypeAlias = _Data | Bits | Sequence[Any]
_Time: TypeAlias = datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64
_Number: TypeAlias = float | np.bool_ | np.integer[Any] | np.floating[Any] | _Time
_Scalar: TypeAlias = complex | str | bytes | tuple[Any, ...] | np.generic | _Time
_Fill: TypeAlias = _Scalar | _Data
_Bound: TypeAlias = _Fill | decimal.Decimal | datetime.time
_Integers: TypeAlias = _Data | Sequence[Any]
_Dims: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | _Data
_Weights: TypeAlias = _Data | Sequence[float]
_PerRow: TypeAlias = float | _Weights
_DType: TypeAlias = DTypeLike | TorchDType | None

_Compare: TypeAlias = Literal["<", "<=", ">", ">=", "==", "!="]
_Closed: TypeAlias = Literal["both", "left", "right", "none"]
_Combine: TypeAlias = Literal["&", "|", "^"]
_Nan: TypeAlias = Literal["propagate", "skip", "keep_first"]
_Mode: TypeAlias = Literal["sequence", "window", "upper", "upperdiag", "lower", "lowerdiag"]
_BitOrder: TypeAlias = Literal["little", "big"]
_Reduction: TypeAlias = Literal["mean", "sum"]

__version__: str

def isa() -> str: ...
def available_isas() -> list[str]: ...
def set_isa(name: str) -> None: ...
def set_max_threads(count: int) -> None: ...
def _set_default_threads(count: int, /) -> None: ...

class LanewiseWarning(UserWarning): ...

@final
class Bits:
    def __init__(
        self, buffer: _Data, shape: _Dims, offset: int = 0, bitorder: _BitOrder = "little"
    ) -> None: ...
    @property
    def buffer(self) -> Any: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def offset(self) -> int: ...
    @property
    def bitorder(self) -> _BitOrder: ...
    def __bool__(self) -> NoReturn: ...
    def __invert__(self) -> Bits: ...
    @overload
    def __and__(self, other: Bits, /) -> Bits: ...
    @overload
    def __and__(self, other: _A, /) -> _A: ...
    @overload
    def __or__(self, other: Bits, /) -> Bits: ...
    @overload
    def __or__(self, other: _A, /) -> _A: ...
    @overload
    def __xor__(self, other: Bits, /) -> Bits: ...
    @overload
    def __xor__(self, other: _A, /) -> _A: ...
    def __rand__(self, other: _A, /) -> _A: ...
    def __ror__(self, other: _A, /) -> _A: ...
    def __rxor__(self, other: _A, /) -> _A: ...

@final
class Loss:
    def __init__(self, value: float, sum: float, weight: float) -> None: ...
    @property
    def value(self) -> float: ...
    @property
    def sum(self) -> float: ...
    @property
    def weight(self) -> float: ...
    def __float__(self) -> float: ...

@overload
def compare(
    a: _A,
    op: _Compare,
    b: _Bound | _Arrow,
    packed: Literal[False] = False,
    *,
    within: _Mask | None = None,
    out: _A | None = None,
) -> _A: ...
@overload
def compare(
    a: _Data | _Arrow,
    op: _Compare,
    b: _Bound | _Arrow,
    packed: Literal[True],
    *,
    within: _Mask | None = None,
    out: None = None,
) -> Bits: ...
@overload
def compare(
    a: _Data | _Arrow,
    op: _Compare,
    b: _Bound | _Arrow,
    packed: bool = False,
    *,
    within: _Mask | None = None,
    out: Bits,
) -> Bits: ...
@overload
def compare(
    a: _Data | _Arrow,
    op: _Compare,
    b: _Bound | _Arrow,
    packed: bool,
    *,
    within: _Mask | None = None,
    out: None = None,
) -> Any: ...
@overload
def compare(
    a: _Foreign | _Arrow,
    op: _Compare,
    b: _Bound | _Arrow,
    packed: Literal[False] = False,
    *,
    within: _Mask | None = None,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def between(
    x: _A,
    low: _Bound,
    high: _Bound,
    closed: _Closed = "both",
    packed: Literal[False] = False,
    *,
    within: _Mask | None = None,
    out: _A | None = None,
) -> _A: ...
@overload
def between(
    x: _Data | _Arrow,
    low: _Bound,
    high: _Bound,
    closed: _Closed = "both",
    *,
    packed: Literal[True],
    within: _Mask | None = None,
    out: None = None,
) -> Bits: ...
@overload
def between(
    x: _Data | _Arrow,
    low: _Bound,
    high: _Bound,
    closed: _Closed = "both",
    packed: bool = False,
    *,
    within: _Mask | None = None,
    out: Bits,
) -> Bits: ...
@overload
def between(
    x: _Data | _Arrow,
    low: _Bound,
    high: _Bound,
    closed: _Closed = "both",
    *,
    packed: bool,
    within: _Mask | None = None,
    out: None = None,
) -> Any: ...
@overload
def between(
    x: _Foreign | _Arrow,
    low: _Bound,
    high: _Bound,
    closed: _Closed = "both",
    packed: Literal[False] = False,
    *,
    within: _Mask | None = None,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def is_in(
    x: _A,
    values: _Data | Iterable[Any],
    packed: Literal[False] = False,
    *,
    within: _Mask | None = None,
    out: _A | None = None,
) -> _A: ...
@overload
def is_in(
    x: _Data | _Arrow,
    values: _Data | _Arrow | Iterable[Any],
    packed: Literal[True],
    *,
    within: _Mask | None = None,
    out: None = None,
) -> Bits: ...
@overload
def is_in(
    x: _Data | _Arrow,
    values: _Data | _Arrow | Iterable[Any],
    packed: bool = False,
    *,
    within: _Mask | None = None,
    out: Bits,
) -> Bits: ...
@overload
def is_in(
    x: _Data | _Arrow,
    values: _Data | _Arrow | Iterable[Any],
    packed: bool,
    *,
    within: _Mask | None = None,
    out: None = None,
) -> Any: ...
@overload
def is_in(
    x: _Foreign | _Arrow,
    values: _Data | Iterable[Any],
    packed: Literal[False] = False,
    *,
    within: _Mask | None = None,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def combine(a: Bits, op: _Combine, b: Bits, *, out: None = None) -> Bits: ...
@overload
def combine(a: _Mask, op: _Combine, b: _Mask, *, out: Bits) -> Bits: ...
@overload
def combine(a: _A, op: _Combine, b: _Mask, *, out: _A | None = None) -> _A: ...
@overload
def combine(a: Bits | Sequence[Any], op: _Combine, b: _A, *, out: _A | None = None) -> _A: ...
@overload
def combine(a: _Mask, op: _Combine, b: _Mask, *, out: _A) -> _A: ...
@overload
def combine(
    a: _Foreign, op: _Combine, b: _Mask, *, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
@overload
def combine(
    a: Bits | Sequence[Any], op: _Combine, b: _Foreign, *, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
def pack(mask: _Mask, *, out: Bits | None = None) -> Bits: ...
@overload
def unpack(bits: _A, *, out: None = None) -> _A: ...
@overload
def unpack(bits: _Mask, *, out: _A) -> _A: ...
@overload
def unpack(bits: Bits | Sequence[Any], *, out: None = None) -> Any: ...
@overload
def unpack(bits: _Foreign, *, out: None = None) -> NDArray[Any]: ...
def count(mask: _Mask) -> int: ...
@overload
def nonzero(mask: _A, *, out: None = None) -> _A: ...
@overload
def nonzero(mask: _Mask, *, out: _A) -> _A: ...
@overload
def nonzero(mask: Bits | Sequence[Any], *, out: None = None) -> Any: ...
@overload
def nonzero(mask: _Foreign, *, out: None = None) -> NDArray[Any]: ...

# One overload for each kind of array: mypy cannot infer `_A` from a list that has scalars too.
# They overlap on scalars alone, which give a NumPy array.
@overload
def minimum(
    inputs: Sequence[NDArray[Any] | _Number],
    nan: _Nan = "propagate",
    return_winner: Literal[False] = False,
    *,
    masks: Sequence[_Mask | None] | None = None,
    fill: _Fill | None = None,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def minimum(
    inputs: Sequence[Tensor | _Number],
    nan: _Nan = "propagate",
    return_winner: Literal[False] = False,
    *,
    masks: Sequence[_Mask | None] | None = None,
    fill: _Fill | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def minimum(
    inputs: Sequence[NDArray[Any] | _Number],
    nan: _Nan = "propagate",
    *,
    return_winner: Literal[True],
    masks: Sequence[_Mask | None] | None = None,
    fill: _Fill | None = None,
    out: tuple[NDArray[Any] | None, NDArray[Any]] | None = None,
) -> tuple[NDArray[Any], NDArray[Any]]: ...
@overload
def minimum(
    inputs: Sequence[Tensor | _Number],
    nan: _Nan = "propagate",
    *,
    return_winner: Literal[True],
    masks: Sequence[_Mask | None] | None = None,
    fill: _Fill | None = None,
    out: tuple[Tensor | None, Tensor] | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def minimum(
    inputs: Sequence[_Data | _Number],
    nan: _Nan,
    return_winner: bool,
    *,
    masks: Sequence[_Mask | None] | None = None,
    fill: _Fill | None = None,
    out: _Array | tuple[_Array, _Array] | None = None,
) -> Any: ...
@overload
def minimum(
    inputs: Sequence[_Foreign | _Number],
    nan: _Nan = "propagate",
    return_winner: Literal[False] = False,
    *,
    masks: Sequence[_Mask | None] | None = None,
    fill: _Fill | None = None,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def minimum(
    inputs: Sequence[_Foreign | _Number],
    nan: _Nan = "propagate",
    *,
    return_winner: Literal[True],
    masks: Sequence[_Mask | None] | None = None,
    fill: _Fill | None = None,
    out: tuple[NDArray[Any] | None, NDArray[Any]] | None = None,
) -> tuple[NDArray[Any], NDArray[Any]]: ...

maximum = minimum

@overload
def choose(
    winner: _Integers, inputs: Sequence[NDArray[Any] | _Scalar], *, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
@overload
def choose(
    winner: _Integers, inputs: Sequence[Tensor | _Scalar], *, out: Tensor | None = None
) -> Tensor: ...
@overload
def choose(
    winner: _Integers, inputs: Sequence[_Foreign | _Scalar], *, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
@overload
def route(winner: _Integers, grad: _A, k: int, *, out: Sequence[_A] | None = None) -> list[_A]: ...
@overload
def route(
    winner: _Integers, grad: _Foreign, k: int, *, out: Sequence[NDArray[Any]] | None = None
) -> list[NDArray[Any]]: ...
@overload
def compress(x: _A, mask: _Mask, axis: int | None = None, *, out: _A | None = None) -> _A: ...
@overload
def compress(x: Bits, mask: _Mask, axis: int | None = None, *, out: Bits | None = None) -> Bits: ...
@overload
def compress(
    x: tuple[_Integers, _Data],
    mask: _Mask,
    axis: int | None = None,
    *,
    out: tuple[_Array, _Array] | None = None,
) -> tuple[Any, Any]: ...
@overload
def compress(
    x: _Foreign, mask: _Mask, axis: int | None = None, *, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
@overload
def take(
    x: _A, indices: int | _Integers, axis: int | None = None, *, out: _A | None = None
) -> _A: ...
@overload
def take(
    x: Bits, indices: int | _Integers, axis: int | None = None, *, out: Bits | None = None
) -> Bits: ...
@overload
def take(
    x: tuple[_Integers, _Data],
    indices: _Integers,
    axis: int | None = None,
    *,
    out: tuple[_Array, _Array] | None = None,
) -> tuple[Any, Any]: ...
@overload
def take(x: _Arrow, indices: _Integers, axis: int | None = None, *, out: None = None) -> Any: ...
@overload
def take(
    x: _Foreign,
    indices: int | _Integers,
    axis: int | None = None,
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
def filter(data: _Arrow, mask: _Mask | _Arrow) -> Any: ...
@overload
def compress_if(x: _A, op: _Compare, scalar: _Fill, *, out: _A | None = None) -> _A: ...
@overload
def compress_if(
    x: _Foreign, op: _Compare, scalar: _Fill, *, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
@overload
def expand(
    values: _A, mask: _Mask, axis: int | None = None, fill: _Fill = 0, *, out: _A | None = None
) -> _A: ...
@overload
def expand(
    values: Bits, mask: _Mask, axis: int | None = None, fill: int = 0, *, out: Bits | None = None
) -> Bits: ...
@overload
def expand(
    values: _Foreign,
    mask: _Mask,
    axis: int | None = None,
    fill: _Fill = 0,
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
def masked_copy(values: _Data, mask: _Mask, dst: _A) -> _A: ...
@overload
def masked_fill(x: _A, mask: _Mask, value: _Fill, *, out: _A | None = None) -> _A: ...
@overload
def masked_fill(
    x: _Foreign, mask: _Mask, value: _Fill, *, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
@overload
def where(mask: _Mask, a: _A, b: _Fill, *, dtype: _DType = None, out: _A | None = None) -> _A: ...
@overload
def where(
    mask: _Mask, a: Bits, b: Bits | bool, *, dtype: None = None, out: Bits | None = None
) -> Bits: ...
@overload
def where(
    mask: _Mask, a: bool, b: Bits, *, dtype: None = None, out: Bits | None = None
) -> Bits: ...
@overload
def where(mask: _Mask, a: _Scalar, b: _A, *, dtype: _DType = None, out: _A | None = None) -> _A: ...
@overload
def where(
    mask: _Mask, a: _Scalar, b: _Scalar, *, dtype: _DType = None, out: _Array | None = None
) -> Any: ...
@overload
def where(
    mask: _Mask, a: _Foreign, b: _Fill, *, dtype: _DType = None, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
@overload
def where(
    mask: _Mask, a: _Scalar, b: _Foreign, *, dtype: _DType = None, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
@overload
def copy(x: _A, *, out: _A | None = None) -> _A: ...
@overload
def copy(x: _Foreign, *, out: NDArray[Any] | None = None) -> NDArray[Any]: ...
@overload
def reverse(x: _A, axes: _Dims | None = None, *, out: _A | None = None) -> _A: ...
@overload
def reverse(
    x: _Foreign, axes: _Dims | None = None, *, out: NDArray[Any] | None = None
) -> NDArray[Any]: ...
@overload
def reverse_sequences(
    x: _A, lengths: _Integers, time_axis: int = 0, batch_axis: int = 1, *, out: _A | None = None
) -> _A: ...
@overload
def reverse_sequences(
    x: _Foreign,
    lengths: _Integers,
    time_axis: int = 0,
    batch_axis: int = 1,
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def sequence_mask(
    x: _A,
    mode: _Mode,
    positions: _Integers | None = None,
    axis: int = 1,
    batch: int | None = None,
    repeat_from_axis: int | None = None,
    radius: int = 10,
    fill: _Fill | None = None,
    *,
    out: _A | None = None,
) -> _A: ...
@overload
def sequence_mask(
    x: _Foreign,
    mode: _Mode,
    positions: _Integers | None = None,
    axis: int = 1,
    batch: int | None = None,
    repeat_from_axis: int | None = None,
    radius: int = 10,
    fill: _Fill | None = None,
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def band_mask(
    x: _A,
    left: int | None = None,
    right: int | None = None,
    offset: SupportsIndex | _Integers = 0,
    starts: SupportsIndex | _Integers | None = None,
    lengths: SupportsIndex | _Integers | None = None,
    fill: _Fill | None = None,
    *,
    out: _A | None = None,
) -> _A: ...
@overload
def band_mask(
    x: _Foreign,
    left: int | None = None,
    right: int | None = None,
    offset: SupportsIndex | _Integers = 0,
    starts: SupportsIndex | _Integers | None = None,
    lengths: SupportsIndex | _Integers | None = None,
    fill: _Fill | None = None,
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
def mse(
    x: _Data,
    target: _Data,
    *,
    mask: _Mask | None = None,
    reduction: _Reduction = "mean",
    grad: _Array | None = None,
    grad_scale: float = 1.0,
    each: _Array | None = None,
    sample_weights: _PerRow | None = None,
) -> Loss: ...

l1 = mse
bce = mse

def smooth_l1(
    x: _Data,
    target: _Data,
    beta: float = 1.0,
    *,
    mask: _Mask | None = None,
    reduction: _Reduction = "mean",
    grad: _Array | None = None,
    grad_scale: float = 1.0,
    each: _Array | None = None,
    sample_weights: _PerRow | None = None,
) -> Loss: ...
def bce_with_logits(
    x: _Data,
    target: _Data,
    pos_weight: _PerRow | None = None,
    *,
    mask: _Mask | None = None,
    reduction: _Reduction = "mean",
    grad: _Array | None = None,
    grad_scale: float = 1.0,
    each: _Array | None = None,
    sample_weights: _PerRow | None = None,
) -> Loss: ...
def kl_div(
    x: _Data,
    target: _Data,
    log_target: bool = False,
    *,
    mask: _Mask | None = None,
    reduction: _Reduction = "mean",
    grad: _Array | None = None,
    grad_scale: float = 1.0,
    each: _Array | None = None,
    sample_weights: _PerRow | None = None,
) -> Loss: ...
def nll(
    x: _Data,
    labels: _Integers,
    weights: _Weights | None = None,
    ignore_index: int = -100,
    *,
    mask: _Mask | None = None,
    reduction: _Reduction = "mean",
    grad: _Array | None = None,
    grad_scale: float = 1.0,
    each: _Array | None = None,
    sample_weights: _PerRow | None = None,
    class_axis: SupportsIndex = -1,
    shift: bool = False,
) -> Loss: ...
def cross_entropy(
    x: _Data,
    labels: _Integers,
    weights: _Weights | None = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    *,
    mask: _Mask | None = None,
    reduction: _Reduction = "mean",
    grad: _Array | None = None,
    grad_scale: float = 1.0,
    each: _Array | None = None,
    sample_weights: _PerRow | None = None,
    class_axis: SupportsIndex = -1,
    shift: bool = False,
    softcap: float | None = None,
    z_loss: float = 0.0,
    lse: _Array | None = None,
) -> Loss: ...
@overload
def softmax(
    x: _A,
    mask: _Mask | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: int | _Integers = 0,
    starts: int | _Integers | None = None,
    lengths: int | _Integers | None = None,
    *,
    out: _A | None = None,
) -> _A: ...
@overload
def softmax(
    x: _Foreign,
    mask: _Mask | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: int | _Integers = 0,
    starts: int | _Integers | None = None,
    lengths: int | _Integers | None = None,
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def log_softmax(
    x: _A,
    mask: _Mask | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: int | _Integers = 0,
    starts: int | _Integers | None = None,
    lengths: int | _Integers | None = None,
    *,
    out: _A | None = None,
) -> _A: ...
@overload
def log_softmax(
    x: _Foreign,
    mask: _Mask | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: int | _Integers = 0,
    starts: int | _Integers | None = None,
    lengths: int | _Integers | None = None,
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def softmax_grad(
    y: _A,
    grad: _Data,
    mask: _Mask | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: int | _Integers = 0,
    starts: int | _Integers | None = None,
    lengths: int | _Integers | None = None,
    *,
    out: _A | None = None,
) -> _A: ...
@overload
def softmax_grad(
    y: _Foreign,
    grad: _Data,
    mask: _Mask | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: int | _Integers = 0,
    starts: int | _Integers | None = None,
    lengths: int | _Integers | None = None,
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def log_softmax_grad(
    y: _A,
    grad: _Data,
    mask: _Mask | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: int | _Integers = 0,
    starts: int | _Integers | None = None,
    lengths: int | _Integers | None = None,
    *,
    out: _A | None = None,
) -> _A: ...
@overload
def log_softmax_grad(
    y: _Foreign,
    grad: _Data,
    mask: _Mask | None = None,
    scale: float = 1.0,
    left: int | None = None,
    right: int | None = None,
    offset: int | _Integers = 0,
    starts: int | _Integers | None = None,
    lengths: int | _Integers | None = None,
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def argmax(
    x: _A, mask: _Mask | None = None, nan: _Nan = "propagate", *, out: _A | None = None
) -> _A: ...
@overload
def argmax(
    x: _Foreign,
    mask: _Mask | None = None,
    nan: _Nan = "propagate",
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def argmin(
    x: _A, mask: _Mask | None = None, nan: _Nan = "propagate", *, out: _A | None = None
) -> _A: ...
@overload
def argmin(
    x: _Foreign,
    mask: _Mask | None = None,
    nan: _Nan = "propagate",
    *,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def top_k(
    x: _A,
    k: int,
    mask: _Mask | None = None,
    largest: bool = True,
    *,
    out: tuple[_A | None, _A | None] | None = None,
) -> tuple[_A, _A]: ...
@overload
def top_k(
    x: _Foreign,
    k: int,
    mask: _Mask | None = None,
    largest: bool = True,
    *,
    out: tuple[NDArray[Any] | None, NDArray[Any] | None] | None = None,
) -> tuple[NDArray[Any], NDArray[Any]]: ...
def apply_token_mask(logits: _A, bitmask: _Data, rows: _Integers | None = None) -> _A: ...
@overload
def truncate(
    logits: _A,
    temperature: _PerRow = 1.0,
    top_k: int | _Integers | None = None,
    top_p: _PerRow | None = None,
    min_p: _PerRow | None = None,
    mask: _Mask | None = None,
    *,
    bitmask: _Data | None = None,
    out: _A | None = None,
) -> _A: ...
@overload
def truncate(
    logits: _Foreign,
    temperature: _PerRow = 1.0,
    top_k: int | _Integers | None = None,
    top_p: _PerRow | None = None,
    min_p: _PerRow | None = None,
    mask: _Mask | None = None,
    *,
    bitmask: _Data | None = None,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def sample(
    logits: _A,
    uniform: _PerRow,
    temperature: _PerRow = 1.0,
    top_k: int | _Integers | None = None,
    top_p: _PerRow | None = None,
    min_p: _PerRow | None = None,
    mask: _Mask | None = None,
    *,
    bitmask: _Data | None = None,
    return_log_prob: Literal[False] = False,
    out: _A | None = None,
) -> _A: ...
@overload
def sample(
    logits: _A,
    uniform: _PerRow,
    temperature: _PerRow = 1.0,
    top_k: int | _Integers | None = None,
    top_p: _PerRow | None = None,
    min_p: _PerRow | None = None,
    mask: _Mask | None = None,
    *,
    bitmask: _Data | None = None,
    return_log_prob: Literal[True],
    out: tuple[_A | None, _A | None] | None = None,
) -> tuple[_A, _A]: ...
@overload
def sample(
    logits: _Foreign,
    uniform: _PerRow,
    temperature: _PerRow = 1.0,
    top_k: int | _Integers | None = None,
    top_p: _PerRow | None = None,
    min_p: _PerRow | None = None,
    mask: _Mask | None = None,
    *,
    bitmask: _Data | None = None,
    return_log_prob: Literal[False] = False,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]: ...
@overload
def sample(
    logits: _Foreign,
    uniform: _PerRow,
    temperature: _PerRow = 1.0,
    top_k: int | _Integers | None = None,
    top_p: _PerRow | None = None,
    min_p: _PerRow | None = None,
    mask: _Mask | None = None,
    *,
    bitmask: _Data | None = None,
    return_log_prob: Literal[True],
    out: tuple[NDArray[Any] | None, NDArray[Any] | None] | None = None,
) -> tuple[NDArray[Any], NDArray[Any]]: ...
