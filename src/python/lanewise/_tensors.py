"""The states of PyTorch in which a tensor's memory is not the whole story."""

import sys
from typing import Any


def require_no_tracer() -> None:
    """A tracer sees only PyTorch's own operators, so it would record a result as a constant."""
    torch = sys.modules["torch"]
    keys = torch._C._TorchDispatchModeKey
    if torch.jit.is_tracing():
        tracer = "torch.jit.trace"
    elif torch._C._get_dispatch_mode(keys.PROXY) or torch._ops._get_dispatch_mode_pre_dispatch(
        keys.PROXY
    ):
        tracer = "make_fx or torch.export"
    elif torch._C._get_dispatch_mode(keys.FAKE):
        tracer = "a fake tensor mode"
    else:
        return
    raise ValueError(
        f"is being traced by {tracer}, which cannot see this call; "
        "wrap it in torch.library.custom_op"
    )


def require_no_tangent(tensor: Any) -> None:
    torch = sys.modules["torch"]
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise ValueError(
            "has a forward-mode tangent, but autograd cannot follow this call; pass tensor.detach()"
        )


def describe(tensor: Any) -> str:
    """The kind of a tensor that has no strided memory of its own."""
    torch = sys.modules["torch"]
    if tensor.is_nested:
        return "a nested tensor"
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        return f"a {type(tensor).__name__}, a tensor subclass without memory of its own"
    if tensor.layout != torch.strided:
        return f"a tensor of layout {tensor.layout}"
    if torch._is_functional_tensor(tensor):
        return "a functionalized tensor"
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        return "a tensor that vmap, grad or jvp has wrapped"
    if tensor._is_zerotensor():
        return "a zero tensor without memory"
    return "a tensor whose storage was freed or shrunk"
