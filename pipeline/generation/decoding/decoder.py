"""Runs many requests at once: each forward pass answers what every row in flight is waiting for."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.common.errors import NotecoderError
from notecoder.generation.decoding.beams import search_beams
from notecoder.generation.decoding.drafts import Drafter
from notecoder.generation.decoding.matcher import Matcher
from notecoder.generation.decoding.model import LanguageModel
from notecoder.generation.decoding.one_path import follow_one_path
from notecoder.generation.decoding.request import Decoded, Request
from notecoder.generation.decoding.sampling import Sampler
from notecoder.generation.decoding.scratchpad import write_scratchpad
from notecoder.generation.decoding.session import Path, Session, Steps
from notecoder.generation.decoding.settings import GREEDY, Decoding, DecodingError

#: Rows and beams in flight. Attention grows with the square of their tokens together.
ROWS = 12
#: With more rows than this a pass is bound by arithmetic, and drafts only add to it.
ROWS_WITH_DRAFTS = 2


def decode(
    model: LanguageModel, requests: Sequence[Request], decoding: Decoding = GREEDY, prefix: str = ""
) -> list[Decoded]:
    """One document for each request. The model reads `prefix`, which it keeps, then the prompt."""
    decoded = []
    for each in decode_each(model, requests, decoding, prefix):
        if isinstance(each, NotecoderError):
            raise each
        decoded.append(each)
    return decoded


def decode_each(
    model: LanguageModel, requests: Sequence[Request], decoding: Decoding = GREEDY, prefix: str = ""
) -> list[Decoded | NotecoderError]:
    """A request that fails gives its error, and costs no other."""
    if not requests:
        return []
    rows = list(zip(requests, _streams(requests), strict=True))
    batches = [[row] for row in rows] if decoding.deterministic else [rows]
    decoded: list[Decoded | NotecoderError] = []
    for batch in batches:
        session, drafts = model.session(prefix), len(batch) <= ROWS_WITH_DRAFTS
        steps = (_write(*row, session.root, decoding, drafts) for row in batch)
        decoded += _run(session, steps, max(1, ROWS // decoding.beams), model.context_length)
    return decoded


def _streams(requests: Iterable[Request]) -> Iterator[tuple[int, int]]:
    """A row's random numbers follow from its prompt, and not from its place in the batch."""
    seen = Counter[int]()
    for request in requests:
        seen[key := zlib.crc32(ascii(request.prompt).encode())] += 1
        yield key, seen[key]


def _write(
    request: Request, stream: tuple[int, int], root: Path, decoding: Decoding, drafts: bool
) -> Steps[Decoded]:
    tokenizer, lead = request.constraint.tokenizer, b""
    sampler = Sampler(decoding, tokenizer, stream)
    prompt, opening = request.prompt, request.opening
    if not isinstance(prompt, str):
        tokens = tokenizer.encode_chat(prompt, thinking=bool(decoding.scratchpad))
    else:
        if not decoding.scratchpad:
            prompt, opening = prompt + opening, ""
        if not (tokens := [*([] if root.length else tokenizer.start), *tokenizer.encode(prompt)]):
            raise DecodingError("The prompt is empty.")
        if not decoding.scratchpad:
            tokens, lead = tokenizer.healed(tokens)
    path, thoughts = yield from write_scratchpad(
        root.then(tokens), tokenizer, sampler, decoding.scratchpad
    )
    if opening:
        tokens, lead = tokenizer.healed(tokenizer.encode(opening))
        path = path.then(tokens)
    matcher = Matcher(request.constraint, lead)
    if decoding.beams > 1:
        steps = search_beams(matcher, path, sampler, decoding.beams, decoding.max_tokens)
    else:
        drafter = Drafter(path) if drafts else None
        steps = follow_one_path(matcher, path, sampler, decoding.max_tokens, drafter)
    return replace((yield from steps), scratchpad=thoughts)


def _run(
    session: Session, rows: Iterable[Steps[Decoded]], width: int, context_length: float
) -> list[Decoded | NotecoderError]:
    """A row that ends gives its place to the next, so that passes stay full."""
    waiting: dict[int, tuple[Steps[Decoded], list[Path]]] = {}
    decoded: dict[int, Decoded | NotecoderError] = {}

    def resume(number: int, steps: Steps[Decoded], answers: Numbers | None) -> None:
        try:
            paths = next(steps) if answers is None else steps.send(answers)
            if max(path.length for path in paths) > context_length:
                raise DecodingError(
                    f"The prompt and its answer pass the model's {context_length:,} tokens."
                )
            waiting[number] = steps, paths
        except (StopIteration, NotecoderError) as end:
            waiting.pop(number, None)
            decoded[number] = end.value if isinstance(end, StopIteration) else end

    queue = enumerate(rows)
    while True:
        while len(waiting) < width and (row := next(queue, None)):
            resume(*row, None)
        if not waiting:
            return [decoded[number] for number in range(len(decoded))]
        asked = list(waiting.items())
        answers = session.read([path for _, (_, paths) in asked for path in paths])
        cuts = np.cumsum([len(paths) for _, (_, paths) in asked])[:-1]
        for (number, (steps, _)), own in zip(asked, np.split(answers, cuts), strict=True):
            resume(number, steps, own)
