"""PyTorch's loss modules, with lanewise's kernels and a mask. The constructors are inherited."""

from torch import Tensor, nn

from lanewise.torch import _losses as losses


class TakesMask:
    """Marks the criteria whose `forward` has the argument `mask`."""


class CrossEntropyLoss(nn.CrossEntropyLoss, TakesMask):
    """`cross_entropy` as a module."""

    def forward(self, input: Tensor, target: Tensor, mask: Tensor | None = None) -> Tensor:
        return losses.cross_entropy(
            input,
            target,
            self.weight,
            ignore_index=self.ignore_index,
            reduction=self.reduction,
            label_smoothing=self.label_smoothing,
            mask=mask,
        )


class NLLLoss(nn.NLLLoss, TakesMask):
    """`nll_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor, mask: Tensor | None = None) -> Tensor:
        return losses.nll_loss(
            input,
            target,
            self.weight,
            ignore_index=self.ignore_index,
            reduction=self.reduction,
            mask=mask,
        )


class MSELoss(nn.MSELoss, TakesMask):
    """`mse_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor, mask: Tensor | None = None) -> Tensor:
        return losses.mse_loss(input, target, reduction=self.reduction, mask=mask)


class L1Loss(nn.L1Loss, TakesMask):
    """`l1_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor, mask: Tensor | None = None) -> Tensor:
        return losses.l1_loss(input, target, reduction=self.reduction, mask=mask)


class SmoothL1Loss(nn.SmoothL1Loss, TakesMask):
    """`smooth_l1_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor, mask: Tensor | None = None) -> Tensor:
        return losses.smooth_l1_loss(
            input, target, reduction=self.reduction, beta=self.beta, mask=mask
        )


class BCELoss(nn.BCELoss, TakesMask):
    """`binary_cross_entropy` as a module."""

    def forward(self, input: Tensor, target: Tensor, mask: Tensor | None = None) -> Tensor:
        return losses.binary_cross_entropy(
            input, target, self.weight, reduction=self.reduction, mask=mask
        )


class BCEWithLogitsLoss(nn.BCEWithLogitsLoss, TakesMask):
    """`binary_cross_entropy_with_logits` as a module."""

    def forward(self, input: Tensor, target: Tensor, mask: Tensor | None = None) -> Tensor:
        return losses.binary_cross_entropy_with_logits(
            input,
            target,
            self.weight,
            reduction=self.reduction,
            pos_weight=self.pos_weight,
            mask=mask,
        )


class KLDivLoss(nn.KLDivLoss, TakesMask):
    """`kl_div` as a module."""

    def forward(self, input: Tensor, target: Tensor, mask: Tensor | None = None) -> Tensor:
        return losses.kl_div(
            input, target, reduction=self.reduction, log_target=self.log_target, mask=mask
        )
