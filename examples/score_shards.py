"""Score padded sequences in shards on a local Dask cluster.

Shards hold different numbers of tokens, so the mean of their means is wrong. Their sums and
weights add up to the mean that one call over everything gives.
"""

import math

import numpy as np
from distributed import Client
from numpy.typing import NDArray

import lanewise as lw

Batch = tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.int64]]


def score(batch: Batch) -> lw.Loss:
    """The cross-entropy of logits [B, T, C] and labels [B, T], over each row's first `length`."""
    logits, labels, lengths = batch
    is_token = lw.compare(np.arange(labels.shape[1]), "<", lengths[:, None], packed=True)
    return lw.cross_entropy(logits, labels, mask=is_token)


def mean_over_shards(batch: Batch, shards: int) -> float:
    pieces = list(zip(*(np.array_split(array, shards) for array in batch), strict=True))
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        losses: list[lw.Loss] = client.gather(client.map(score, client.scatter(pieces)))
    weight = sum(loss.weight for loss in losses)
    return sum(loss.sum for loss in losses) / weight if weight else 0.0


def make_batch(sequences: int = 96, steps: int = 64, classes: int = 500) -> Batch:
    """The padding holds NaN logits and labels of no class. Neither is ever looked at."""
    rng = np.random.default_rng(0)
    logits = rng.standard_normal((sequences, steps, classes), np.float32)
    labels = rng.integers(0, classes, (sequences, steps))
    lengths = np.sort(rng.integers(0, steps + 1, sequences))
    lw.sequence_mask(logits, "sequence", lengths, repeat_from_axis=2, fill=math.nan, out=logits)
    lw.sequence_mask(labels, "sequence", lengths, fill=-1, out=labels)
    return logits, labels, lengths


if __name__ == "__main__":
    batch = make_batch()
    print(f"in 8 shards: {mean_over_shards(batch, shards=8):.6f}")
    print(f"in one call: {score(batch).value:.6f}")
