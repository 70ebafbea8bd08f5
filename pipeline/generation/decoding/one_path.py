"""Greedy decoding and sampling: jump over forced text, and ask the model only at open choices."""

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.generation.decoding.candidates import score_terms
from notecoder.generation.decoding.closing import close
from notecoder.generation.decoding.drafts import Drafter
from notecoder.generation.decoding.matcher import Matcher
from notecoder.generation.decoding.request import Decoded
from notecoder.generation.decoding.sampling import Sampler
from notecoder.generation.decoding.session import Path, Steps


def follow_one_path(
    matcher: Matcher, path: Path, sampler: Sampler, max_tokens: int, drafter: Drafter | None
) -> Steps[Decoded]:
    probability, picks, truncated, written = 1.0, [], False, 0
    known: dict[Path, Numbers] = {}
    while True:
        matcher.jump_forward()
        if matcher.finished:
            break
        path, written = path.then(matcher.tokens[written:]), len(matcher.tokens)
        allowed = matcher.allowed()
        if len(allowed) == 1 and not matcher.candidates:
            matcher.consume(int(allowed[0]))
        elif written >= max_tokens:
            close(matcher)
            truncated = True
        elif slot := matcher.candidates:
            terms = yield from score_terms(slot, path, matcher.tokenizer, sampler)
            chosen, share = sampler.choose(np.array([term.score for term in terms]))
            matcher.consume_term(terms[chosen].tokens)
            picks.append(terms[chosen].pick)
            probability *= share
        else:
            if path not in known:
                paths = [path, *(drafter.paths(matcher, path) if drafter else ())]
                known = dict(zip(paths, (yield paths), strict=True))
            chosen, share = sampler.choose(sampler.biased(known[path])[allowed])
            matcher.consume(int(allowed[chosen]))
            probability *= share
    decoded = Decoded(matcher.value(), matcher.text(), probability, tuple(picks), truncated)
    matcher.release()
    return decoded
