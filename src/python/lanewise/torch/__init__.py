"""lanewise for PyTorch on the CPU: losses, selections and layers that autograd can follow.

Where PyTorch has the call, it has the same name and arguments here. Every call is built on a
registered operator, so `torch.compile` and `torch.export` keep it in their graphs.
"""

from lanewise.torch._layers import (
    BooleanMask,
    CMaxTable,
    CMinTable,
    MaskedSelect,
    Reverse,
    SequenceMask,
    Squeeze,
    Unsqueeze,
)
from lanewise.torch._linear import linear_cross_entropy
from lanewise.torch._loss_modules import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    KLDivLoss,
    L1Loss,
    MSELoss,
    NLLLoss,
    SmoothL1Loss,
)
from lanewise.torch._losses import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cross_entropy,
    kl_div,
    l1_loss,
    mse_loss,
    nll_loss,
    smooth_l1_loss,
)
from lanewise.torch._packing import masked_scatter, masked_select, pad, unpad
from lanewise.torch._selection import masked_fill, maximum, minimum, where
from lanewise.torch._sequencers import RepeaterCriterion, SequencerCriterion
from lanewise.torch._sequences import band_mask, flip, log_softmax, reverse_sequences, softmax

__all__ = [
    "BCELoss",
    "BCEWithLogitsLoss",
    "BooleanMask",
    "CMaxTable",
    "CMinTable",
    "CrossEntropyLoss",
    "KLDivLoss",
    "L1Loss",
    "MSELoss",
    "MaskedSelect",
    "NLLLoss",
    "RepeaterCriterion",
    "Reverse",
    "SequenceMask",
    "SequencerCriterion",
    "SmoothL1Loss",
    "Squeeze",
    "Unsqueeze",
    "band_mask",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "flip",
    "kl_div",
    "l1_loss",
    "linear_cross_entropy",
    "log_softmax",
    "masked_fill",
    "masked_scatter",
    "masked_select",
    "maximum",
    "minimum",
    "mse_loss",
    "nll_loss",
    "pad",
    "reverse_sequences",
    "smooth_l1_loss",
    "softmax",
    "unpad",
    "where",
]
