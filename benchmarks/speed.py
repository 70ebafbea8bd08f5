"""Times the coding of notes against one plain forward pass of the same model over each.

python benchmarks/speed.py NOTES_FOLDER [--model NAME]
"""

import argparse
import resource
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

from notecoder import Coder
from notecoder.common.defaults import DEFAULT_MODEL


def plain_network(name, model):
    """As transformers loads it, without our 16-bit layers."""
    ours = model.network
    return AutoModelForCausalLM.from_pretrained(name, dtype=ours.dtype).to(ours.device)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--every", type=int, default=1, help="take each nth note")
    arguments = parser.parse_args()
    texts = [file.read_text() for file in sorted(arguments.notes.glob("*.txt"))][:: arguments.every]
    coder = Coder(arguments.model)
    model = coder.stages.chooser.model
    network = plain_network(arguments.model, model)
    coder.code(
        "Has a cold. Takes aspirin orally. BP 120/80. Allergic to latex. Had an MRI and Tdap."
    )
    steps, coding, plain = Counter(), [], []
    for text in texts:
        started = time.perf_counter()
        steps.update(coder.code(text).seconds)
        coding.append(time.perf_counter() - started)
        tokens = torch.tensor([model.tokenizer.encode(text)], device=model.network.device)
        started = time.perf_counter()
        with torch.inference_mode():
            network(tokens).logits.sum().item()
        plain.append(time.perf_counter() - started)
    ratios = [ours / theirs for ours, theirs in zip(coding, plain, strict=True)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    print(f"{len(texts)} notes, {60 * len(texts) / sum(coding):.0f} a minute")
    print(f"plain passes a note: {sum(coding) / sum(plain):.2f} overall, ", end="")
    print(f"median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}")
    print(f"peak memory, with the plain passes: {peak / 1e9:.2f} GB")
    print(", ".join(f"{step} {seconds / sum(coding):.1%}" for step, seconds in steps.items()))


if __name__ == "__main__":
    main()
