"""Turns a kernel and its derivative into a PyTorch operator.

A trip through the dispatcher into Python costs several times what a small call does. So the
registered operator serves only where something watches the dispatcher, such as a compiler. Other
calls reach the same kernel directly, or through a plain `autograd.Function`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import torch
from torch import _C, Tensor
from torch.autograd import forward_ad
from torch.compiler import is_compiling

from lanewise._core import _set_default_threads
from lanewise.torch._tensors import require_tensors

Function = Callable[..., Any]
TensorFunction = Callable[..., Tensor]
Arguments = tuple[Any, ...]

_LIBRARY = torch.library.Library("lanewise", "DEF")
# A gradient's layout follows its input's, so a compiler may not choose another for the input.
_TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.needs_fixed_stride_order)
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)


def is_watched() -> bool:
    """Whether a compiler, tracer, mode or transform needs to see each operator."""
    return bool(
        is_compiling()
        or _C._len_torch_dispatch_stack()
        or _C._len_torch_function_stack()
        or _C._is_tracing()
        or _C._are_functorch_transforms_active()
    )


def _is_transformed() -> bool:
    """Under `jvp`, PyTorch would drop a registered operator's tangents without a word."""
    if is_compiling():  # older releases cannot trace the other question
        return forward_ad._current_level >= 0
    return _C._are_functorch_transforms_active()


def holds_its_values(tensor: Tensor) -> bool:
    """For the other kinds, the dispatcher makes a tensor that does, or calls the subclass."""
    return type(tensor) in _PLAIN_TYPES and not (
        tensor.is_neg() or tensor.is_conj() or tensor._is_zerotensor()
    )


def define(
    signature: str,
    kernel: Function,
    fake: Function,
    backward: Function | None = None,
    save: Callable[[Any, Arguments, Any], None] | None = None,
) -> Function:
    """Registers `lanewise::<signature>`, and returns the function that calls it.

    The tensors come first in `signature`, or last as one `Tensor[]`. The items of such a list are
    separate arguments to every function here. `save` and `backward` are those of
    `torch.library.register_autograd`, except that `backward` may leave out trailing Nones.
    `ctx.is_direct` tells that the forward call bypassed the registered operator.
    """
    name = signature.partition("(")[0]
    _LIBRARY.define(signature, tags=_TAGS)
    operator = getattr(torch.ops.lanewise, name).default
    parameters = operator._schema.arguments
    names = [parameter.name for parameter in parameters]
    has_list = str(parameters[-1].type) == "List[Tensor]"
    first = len(names) - 1 if has_list else 0
    tensors = slice(first, None if has_list else sum("Tensor" in str(p.type) for p in parameters))

    def refuse(args: Arguments, bad: Any) -> NoReturn:
        index = next(i for i, arg in enumerate(args) if i >= first and arg is bad)
        argument = f"{names[-1]}[{index - first}]" if has_list else names[index]
        require_tensors(name, **{argument: bad})
        raise ValueError(f"{name}: {argument}: is on {bad.device}, needs to be on the CPU")

    def run(*args: Any) -> Any:
        # PyTorch's setting reaches lanewise by itself only where the two share their threads.
        _set_default_threads(torch.get_num_threads())
        values = list(args)
        for index, tensor in enumerate(args[tensors], first):
            if tensor is not None and tensor.requires_grad:
                values[index] = tensor.detach()
        return kernel(*values)

    def setup_context(ctx: Any, inputs: Arguments, output: Any, is_direct: bool = False) -> None:
        ctx.arity, ctx.is_direct = len(inputs), is_direct
        if save is not None:
            save(ctx, inputs, output)

    def differentiate(ctx: Any, *grads: Any) -> Arguments:
        if backward is None:
            raise NotImplementedError(
                f"lanewise.torch: {name.removesuffix('_backward')} has no second derivative"
            )
        given = backward(ctx, *grads)
        return (*given, *[None] * (ctx.arity - len(given)))

    def forward(ctx: Any, *args: Any) -> Any:
        output = run(*args)
        setup_context(ctx, args, output, is_direct=True)
        return output

    methods = {"forward": staticmethod(forward), "backward": staticmethod(differentiate)}
    eager: Any = type(
        f"Lanewise{name.title().replace('_', '')}", (torch.autograd.Function,), methods
    )
    apply = eager.apply

    def spread(args: Sequence[Any]) -> Arguments:
        return (*args[:-1], *args[-1]) if has_list else tuple(args)

    def gather(args: Arguments) -> Arguments:
        return (*args[:first], list(args[first:])) if has_list else args

    _LIBRARY.impl(name, lambda *args: run(*spread(args)), "CPU")
    torch.library.register_fake(operator, lambda *args: fake(*spread(args)), lib=_LIBRARY)
    torch.library.register_autograd(
        operator,
        lambda ctx, *grads: gather(differentiate(ctx, *grads)),
        setup_context=lambda ctx, inputs, output: setup_context(ctx, spread(inputs), output),
        lib=_LIBRARY,
    )

    def call(*args: Any) -> Any:
        is_direct, requires_grad = not is_watched(), False
        for tensor in args[tensors]:
            if tensor is None:
                continue
            if not (isinstance(tensor, Tensor) and tensor.is_cpu):
                refuse(args, tensor)
            is_direct = is_direct and holds_its_values(tensor)
            requires_grad = requires_grad or tensor.requires_grad
        if not is_direct:
            if _is_transformed():
                raise NotImplementedError(
                    f"lanewise.torch: {name} works neither in forward mode nor under torch.func"
                )
            return operator(*gather(args))
        return apply(*args) if requires_grad and torch.is_grad_enabled() else run(*args)

    return call
