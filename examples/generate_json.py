"""distilgpt2 writes JSON that fits a schema, and each step from its logits to a token is timed.

xgrammar turns the schema into a bitmask of the tokens that may come next. `lw.sample` applies that,
the temperature, top-k and top-p, and draws, all in one call.
"""

import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
import transformers
import xgrammar

import lanewise as lw

MODEL = "distilbert/distilgpt2"
PROMPT = (
    '{"city": "Paris", "country": "France", "coastal": false, "millions": 2}\n'
    '{"city": "Sydney", "country": "Australia", "coastal": true, "millions": 5}\n'
)
NAME = {"type": "string", "pattern": "^[A-Z][a-z]{2,11}$"}
FIELDS = {
    "city": NAME,
    "country": NAME,
    "coastal": {"type": "boolean"},
    "millions": {"type": "integer", "minimum": 1, "maximum": 40},
}
SCHEMA = {"type": "object", "properties": FIELDS, "required": list(FIELDS)}
TEMPERATURE, TOP_K, TOP_P = 0.8, 50, 0.9

Step = Callable[[torch.Tensor], torch.Tensor]


def choose(logits: torch.Tensor, bitmask: torch.Tensor, uniform: float) -> torch.Tensor:
    return lw.sample(logits, uniform, TEMPERATURE, TOP_K, TOP_P, bitmask=bitmask)


def generate(tokenizer: Any, model: Any) -> Iterator[tuple[int, torch.Tensor, torch.Tensor]]:
    """Yields each token, with the logits and the bitmask that it was drawn from."""
    vocabulary = xgrammar.TokenizerInfo.from_huggingface(tokenizer)
    grammar = xgrammar.GrammarCompiler(vocabulary).compile_json_schema(SCHEMA, any_whitespace=False)
    matcher = xgrammar.GrammarMatcher(grammar, terminate_without_stop_token=True)
    bitmask = xgrammar.allocate_token_bitmask(1, vocabulary.vocab_size)
    generator = random.Random(0)

    tokens, cache = tokenizer(PROMPT, return_tensors="pt").input_ids, None
    while not matcher.is_terminated():
        output = model(tokens, past_key_values=cache)
        logits, cache = output.logits[:, -1], output.past_key_values
        matcher.fill_next_token_bitmask(bitmask)
        tokens = choose(logits, bitmask, generator.random())[:, None]
        matcher.accept_token(int(tokens))
        yield int(tokens), logits, bitmask


def separate_steps(bitmask: torch.Tensor) -> dict[str, tuple[Step, Step]]:
    """The steps of `choose`, in lanewise and in transformers, which leaves the mask to xgrammar."""

    def mask(logits: torch.Tensor) -> torch.Tensor:
        xgrammar.apply_token_bitmask_inplace(logits, bitmask)
        return logits

    def filters(processor: Any, **option: Any) -> tuple[Step, Step]:
        return partial(lw.truncate, **option), partial(processor(**option), None)

    return {
        "mask": (lambda logits: lw.apply_token_mask(logits, bitmask), mask),
        "temperature": filters(transformers.TemperatureLogitsWarper, temperature=TEMPERATURE),
        "top-k": filters(transformers.TopKLogitsWarper, top_k=TOP_K),
        "top-p": filters(transformers.TopPLogitsWarper, top_p=TOP_P),
        "draw": (lambda logits: lw.sample(logits, 0.5), lambda x: x.softmax(-1).multinomial(1)),
    }


def timed(step: Step, logits: torch.Tensor, times: list[float]) -> torch.Tensor:
    start = time.perf_counter()
    result = step(logits)
    times.append(1e6 * (time.perf_counter() - start))
    return result


@torch.no_grad()
def main() -> None:
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL)
    ours: dict[str, list[float]] = defaultdict(list)
    theirs: dict[str, list[float]] = defaultdict(list)
    tokens = []
    print(f"{'microseconds':16}{'lanewise':>10}{'transformers':>14}")
    for token, logits, bitmask in generate(tokenizer, model):
        steps = separate_steps(bitmask)
        our_logits, their_logits = logits.clone(), logits.clone()
        for name, (our_step, their_step) in steps.items():
            our_logits = timed(our_step, our_logits, ours[name])
            their_logits = timed(their_step, their_logits, theirs[name])
        timed(partial(choose, bitmask=bitmask, uniform=0.5), logits, ours["all at once"])
        theirs["all at once"].append(sum(theirs[name][-1] for name in steps))
        tokens.append(token)
        text = tokenizer.decode(token)
        print(f"{text!r:16}{ours['all at once'][-1]:10.0f}{theirs['all at once'][-1]:14.0f}")

    print("\nmedians")
    for name in ours:
        print(f"{name:16}{statistics.median(ours[name]):10.0f}", end="")
        print(f"{statistics.median(theirs[name]):14.0f}")
    print(f"\n{tokenizer.decode(tokens)}")


if __name__ == "__main__":
    main()
