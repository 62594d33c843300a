"""Fine-tunes a causal language model for a few steps, with PyTorch's loss and with lanewise's.

It prints each loss curve, and the time and peak memory of a whole step. Each run has a process of
its own, so that the peaks are its own. The text is Python's own reference manual.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pydoc_data.topics import topics
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

import lanewise.torch as lwt


def pytorch_loss(hidden: Tensor, head: Tensor, labels: Tensor) -> Tensor:
    next_labels = F.pad(labels[:, 1:], (0, 1), value=-100)
    return F.cross_entropy(F.linear(hidden, head).flatten(0, 1), next_labels.flatten())


def lanewise_loss(hidden: Tensor, head: Tensor, labels: Tensor) -> Tensor:
    return lwt.cross_entropy(F.linear(hidden, head).transpose(1, 2), labels, shift=True)


def lanewise_head_and_loss(hidden: Tensor, head: Tensor, labels: Tensor) -> Tensor:
    return lwt.linear_cross_entropy(hidden, head, labels, shift=True)


LOSSES = {
    "F.cross_entropy": pytorch_loss,
    "lwt.cross_entropy": lanewise_loss,
    "lwt.linear_cross_entropy": lanewise_head_and_loss,
}


def batches(options: argparse.Namespace) -> list[Any]:
    """Paragraphs, each cut or padded to one length."""
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, "right"
    paragraphs = (" ".join(part.split()) for text in topics.values() for part in text.split("\n\n"))
    texts = [text for text in paragraphs if len(text) > 250]
    size = options.batch
    return [
        tokenizer(
            [texts[(step * size + row) % len(texts)] for row in range(size)],
            max_length=options.length,
            padding="max_length",
            truncation=True,
            return_tensors="pt",
        )
        for step in range(options.steps)
    ]


def train(name: str, options: argparse.Namespace) -> tuple[list[float], float, int]:
    """The losses, the median seconds of a step, and the peak bytes of the process."""
    torch.manual_seed(0)
    model: Any = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    model.train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True)
    curve, seconds = [], []
    for batch in batches(options):
        start = time.perf_counter()
        labels = batch.input_ids.masked_fill(batch.attention_mask == 0, -100)
        hidden = model.base_model(**batch, use_cache=False).last_hidden_state
        loss = LOSSES[name](hidden, model.get_output_embeddings().weight, labels)
        torch.autograd.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        curve.append(loss.item())
        seconds.append(time.perf_counter() - start)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return curve, statistics.median(seconds), peak


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--steps", type=positive, default=8)
    parser.add_argument("--batch", type=positive, default=8, help="paragraphs in a step")
    parser.add_argument("--length", type=positive, default=128, help="tokens, with the padding")
    options = parser.parse_args()
    print(f"{'':24} {'s/step':>7} {'peak MiB':>9}  loss at each step")
    for name in LOSSES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            curve, seconds, peak = process.submit(train, name, options).result()
        losses = " ".join(f"{loss:.4f}" for loss in curve)
        print(f"{name:24} {seconds:7.2f} {peak / 2**20:9.0f}  {losses}", flush=True)


if __name__ == "__main__":
    main()
