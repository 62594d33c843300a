"""The rows of peers.py from scores to a token: sampling, top-k, token masks and causal softmax."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import peer_optional as optional
import torch
from peer_contest import COMPILED, COMPOSED, NUMPY, TORCH, XGRAMMAR, Array, Call, Contest, Peer
from peer_rows import WORD_TURNS, Data, Goal, Row

import lanewise as lw

TRANSFORMERS = "transformers"
# lanewise's own loss of the same row, as the measure of one pass with exponentials.
CROSS_ENTROPY = "cross-entropy"

VOCABULARIES = (50_257, 128_256)
TURNS = 8
MODEL = "distilbert/distilgpt2"
TEXT = (
    "The old lighthouse keeper climbed the stairs every evening, and from the top he could see the "
    'fishing boats coming home. He wrote in his log: {"wind": 40, "sea": "rough"}.'
)


@cache
def model_logits() -> Array:
    import transformers  # It takes seconds, which the other rows need not wait for.

    tokens = transformers.AutoTokenizer.from_pretrained(MODEL)(TEXT, return_tensors="pt")
    with torch.no_grad():
        return transformers.AutoModelForCausalLM.from_pretrained(MODEL)(**tokens).logits[0]


def real_logits(_: Data, vocabulary: int) -> list[Array]:
    """Rows from all over the text. One longer than the model's goes on with the next positions."""
    rows = model_logits().log_softmax(-1).numpy()
    starts = np.linspace(0, len(rows) - 3, TURNS, dtype=int)
    return [rows[start:].ravel()[:vocabulary].copy() for start in starts]


def random_logits(d: Data, vocabulary: int) -> list[Array]:
    return d.arrays(TURNS, vocabulary)


def bitmask_of(allowed: Array) -> Array:
    return np.packbits(np.pad(allowed, (0, -len(allowed) % 32)), bitorder="little").view(np.int32)


def probabilities(logits: Array, temperature: float = 1, top_k: int = 0, top_p: float = 1) -> Array:
    order = np.argsort(-logits, kind="stable")[: top_k or None]
    weights = np.exp((logits[order].astype(float) - logits.max()) / temperature)
    weights[weights.cumsum() - weights >= top_p * weights.sum()] = 0
    return np.bincount(order, weights / weights.sum(), len(logits))


def transformers_draw(rows: list[Array], allowed: list[Array], filters: dict[str, Any]) -> Call:
    import transformers

    warpers: dict[str, Any] = {
        "temperature": transformers.TemperatureLogitsWarper,
        "top_k": transformers.TopKLogitsWarper,
        "top_p": transformers.TopPLogitsWarper,
    }
    steps = [warpers[name](value) for name, value in filters.items()]
    batches = [torch.from_numpy(row[None]) for row in rows]
    banned = [torch.from_numpy(~mask) for mask in allowed]

    def call(t: int, _: None) -> Array:
        scores = batches[t].masked_fill(banned[t], -torch.inf) if banned else batches[t]
        for step in steps:
            scores = step(None, scores)
        return torch.multinomial(scores.softmax(-1), 1)

    return call


def sample(d: Data, rows: list[Array], masked: bool, **filters: Any) -> Contest:
    allowed = d.masks(len(rows[0]), least=TURNS) if masked else []
    bitmasks = [bitmask_of(mask) for mask in allowed] or [None] * TURNS
    uniforms = d.random.random(TURNS).tolist()

    # The last turn is the one that is checked. Its draw aims at the middle of a token that is wide
    # enough for rounding not to matter.
    last = np.where(allowed[-1], rows[-1], -np.inf) if masked else rows[-1]
    shares = probabilities(last, **filters)
    token = d.random.choice(np.flatnonzero(shares > 1e-4))
    uniforms[-1] = shares[:token].sum() + shares[token] / 2

    def unchecked(library: str, call: Call) -> Peer:
        """`multinomial` draws by numbers of its own, and a loss is no token."""
        return Peer(library, lambda t, out: (call(t, out), token)[1], allocates=True)

    batches, label = [row[None] for row in rows], np.array([token])
    peers = [
        Peer(NUMPY, lambda *_: token, allocates=True),
        unchecked(TRANSFORMERS, transformers_draw(rows, allowed, filters)),
        unchecked(CROSS_ENTROPY, lambda t, _: lw.cross_entropy(batches[t], label)),
    ]
    draw = partial(lw.sample, **filters)
    return Contest(lambda t, _: draw(rows[t], uniforms[t], bitmask=bitmasks[t]), None, peers, TURNS)


def top_k(_: Data, rows: list[Array], k: int = 50) -> Contest:
    def with_numpy(t: int, _: None) -> tuple[Array, Array]:
        best = np.argpartition(rows[t], -k)[-k:]
        best = best[np.argsort(-rows[t][best])]
        return rows[t][best], best

    tensors = [torch.from_numpy(row) for row in rows]
    peers = [
        Peer(NUMPY, with_numpy, allocates=True),
        Peer(TORCH, lambda t, _: tensors[t].topk(k), allocates=True),
    ]
    return Contest(lambda t, _: lw.top_k(rows[t], k), None, peers, TURNS)


def token_mask(vocabulary: int, percent: float, d: Data) -> Contest:
    """No side looks at the logits' values, so random ones stand for real ones too."""
    logits = d.array(vocabulary)
    words = [bitmask_of(mask) for mask in d.masks(vocabulary, percent / 100, WORD_TURNS)]
    tensors = [torch.from_numpy(bitmask) for bitmask in words]

    def with_numpy(t: int, out: Array) -> Array:
        banned = np.unpackbits(~words[t].view(np.uint8), count=vocabulary, bitorder="little")
        np.copyto(out, -np.inf, where=banned.view(bool))
        return out

    def with_xgrammar(t: int, out: Array) -> Array:
        optional.xgrammar_kernel()(out, tensors[t])
        return out

    peers = [Peer(COMPOSED, with_numpy), Peer(XGRAMMAR, with_xgrammar)]
    contest = Contest(lambda t, out: lw.apply_token_mask(out, words[t]), logits, peers, len(words))
    return contest.in_place(logits)


def mask_and_softmax(x: Array, hidden: Array) -> Array:
    return x.masked_fill(hidden, -torch.inf).softmax(-1)


def causal_softmax(d: Data) -> Contest:
    x = d.array((12, 512, 512))
    arguments = torch.from_numpy(x), torch.ones(512, 512, dtype=torch.bool).triu(1)
    peers = [
        Peer(TORCH, lambda *_: mask_and_softmax(*arguments), allocates=True),
        Peer(COMPILED, lambda *_: optional.compiled(mask_and_softmax)(*arguments), allocates=True),
    ]
    return Contest(lambda *_: lw.softmax(x, right=0), None, peers, tolerance=1e-5)


def rows_on_logits() -> Iterator[Row]:
    def build(job: Callable[..., Contest], logits: Any, vocabulary: int, d: Data) -> Contest:
        return job(d, logits(d, vocabulary))

    drawing = (Goal((TRANSFORMERS,), 50), Goal((CROSS_ENTROPY,), 0.5))
    filtered = partial(sample, masked=True, temperature=0.8, top_k=50, top_p=0.9)
    jobs: list[tuple[str, Callable[..., Contest], tuple[Goal, ...]]] = [
        ("sample_filtered", filtered, drawing),
        ("sample_top_p", partial(sample, masked=False, top_p=0.9), drawing),
        ("top_k", top_k, (Goal((NUMPY, TORCH), 3),)),
    ]
    sources = {"real": real_logits, "random": random_logits}
    for (name, job, goals), source, size in product(jobs, sources, VOCABULARIES):
        contest = partial(build, job, sources[source], size)
        yield Row(f"decoding/{name}/{source}/{size}", contest, goals, size)


def rows_of_masks() -> Iterator[Row]:
    goals = (Goal((XGRAMMAR,), 1), Goal((COMPOSED,)))
    for size, percent in product(VOCABULARIES, (0.1, 1, 10, 50, 90, 99, 99.9)):
        contest = partial(token_mask, size, percent)
        yield Row(f"decoding/mask/{size}/{percent}", contest, goals, size, "token_mask")


def rows() -> list[Row]:
    goals = (Goal((TORCH,), 3), Goal((COMPILED,), 1.5))
    softmax = Row("decoding/causal_softmax", causal_softmax, goals, 12 * 512 * 512)
    return [*rows_of_masks(), softmax, *rows_on_logits()]
