"""The two masks of an LLM server: which keys a query may see, and which tokens may come next."""

import math

import torch

import lanewise as lw


def attention_bias(cached: torch.Tensor, queries: int, keys: int, window: int) -> torch.Tensor:
    """An additive f16 mask [B, 1, Q, K]: causal, within `window` keys, after `cached[b]` keys."""
    zeros = torch.zeros((), dtype=torch.float16).expand(len(cached), 1, queries, keys)
    return lw.band_mask(zeros, left=window - 1, right=0, offset=cached)


def forbid_tokens(logits: torch.Tensor, allowed: torch.Tensor) -> None:
    """Set to -inf, in place, each logit [B, V] whose bit in the int32 [B, V / 32] is clear."""
    lw.where(lw.Bits(allowed, logits.shape), logits, -math.inf, out=logits)


def make_step(batch: int = 64, vocabulary: int = 128_256) -> tuple[torch.Tensor, torch.Tensor]:
    """Logits, and a bitmask such as a grammar engine gives."""
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(batch, vocabulary, generator=generator).bfloat16()
    words = (batch, math.ceil(vocabulary / 32))
    return logits, torch.randint(-(2**31), 2**31, words, generator=generator, dtype=torch.int32)


if __name__ == "__main__":
    print(attention_bias(torch.tensor([3]), queries=4, keys=8, window=3)[0, 0])
    logits, allowed = make_step()
    forbid_tokens(logits, allowed)
    print(f"{lw.count(lw.compare(logits, '>', -math.inf))} of {logits.numel()} logits are left")
