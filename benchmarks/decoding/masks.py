"""Time to the first mask, time for each mask, and memory."""

import pickle
import tempfile
import time
from functools import partial
from pathlib import Path

import jobs
import numpy as np
from apart import GaveUpError, apart, in_use
from bars import plot
from contenders import LAYOUTS, OURS, PEERS, Notecoder
from transformers import AutoTokenizer

from notecoder.decoding.tokenizer import Tokenizer
from notecoder.defaults import DEFAULT_MODEL

MEASURES = ("cold, ms", "cached, ms", "mean, µs", "p50, µs", "p99, µs", "memory, MB")


def run(arguments):
    source = AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    tokenizer, scratch = Tokenizer(source, len(source)), arguments.scratch
    groups = apart(partial(jobs.write_all, scratch, tokenizer), 600, 12)
    capped = partial(apart, seconds=arguments.seconds, gigabytes=arguments.gigabytes)
    print(f"| job | engine | {' | '.join(MEASURES)} |\n{'|---' * (len(MEASURES) + 2)}|")
    results, given_up = {}, set()
    for job, parts in groups.items():
        files, rows = [jobs.file_of(scratch, part) for part in parts], results.setdefault(job, {})
        of_terms = job.endswith("terms")
        for name, kind in _contenders(of_terms).items():
            try:
                if of_terms and name in given_up:
                    raise GaveUpError("not run: it failed on fewer terms")
                rows[name] = _row(partial(kind, source, tokenizer), files, capped, tokenizer)
                shown = " | ".join(f"{each:,.{1 if each < 100 else 0}f}" for each in rows[name])
            except GaveUpError as cause:
                given_up |= {name} if of_terms else set()
                shown = cause
            print(f"| {job} | {name} | {shown} |", flush=True)
        if OURS in rows and (peers := [row for name, row in rows.items() if name != OURS]):
            ratios = np.min(peers, axis=0) / rows[OURS]
            print(f"| {job} | best peer / ours | {' | '.join(f'{n:.2f}' for n in ratios)} |")
    (scratch / "masks.svg").write_text(plot(results, MEASURES), encoding="utf-8")


def _contenders(of_terms):
    laid_out = {
        f"{name}, {layout}": partial(kind, layout=function)
        for name, kind in PEERS.items()
        for layout, function in LAYOUTS.items()
    }
    return {OURS: Notecoder, **(laid_out if of_terms else PEERS)}


def _row(make, files, capped, tokenizer):
    """Of several grammars: the mean start and memory, and all their masks together."""
    colds, starts, memories, steps = [], [], [], []
    for file in files:
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            measure = partial(_measure, make, file, Path(folder), tokenizer)
            cold, walk = capped(partial(measure, cached=False))
            cached, walk = (cold, walk) if walk else capped(partial(measure, cached=True))
        colds.append(cold)
        starts.append(min(cold, cached))
        memories.append(walk[0])
        steps += walk[1]
    times = np.mean(steps), *np.percentile(steps, [50, 99])
    return np.array([np.mean(colds), np.mean(starts), *times, np.mean(memories)])


def _measure(make, file, folder, tokenizer, cached):
    """Milliseconds to the first mask inside a term. Then the cache is saved, or else the walk."""
    job, engine = pickle.loads(file.read_bytes()), make()
    # The tokenizer's tables and the library's code are no part of a constraint's cost.
    engine.compile(engine.source(jobs.Job(["a", "b"], None, [])))
    list(map(engine.start(), tokenizer.encode('"') + tokenizer.encode("a")))
    source = None if cached else engine.source(job)
    before, started = in_use(), time.perf_counter()
    engine.load(folder) if cached else engine.compile(source)
    list(map(engine.start(), job.documents[0][:2]))
    first = (time.perf_counter() - started) * 1e3
    if not cached and engine.can_save:
        engine.save(folder)
        return first, None
    steps = []
    for document in job.documents:
        step = engine.start()
        for token in document:
            started = time.perf_counter()
            step(token)
            steps.append((time.perf_counter() - started) * 1e6)
    return first, (max(in_use() - before, 0.1), steps)
