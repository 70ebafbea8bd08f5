"""Greedy decoding and sampling: jump over forced text, and ask the model only at open choices."""

import numpy as np

from notecoder.decoding.closing import close
from notecoder.decoding.drafts import Drafter
from notecoder.decoding.matcher import Matcher
from notecoder.decoding.request import Decoded
from notecoder.decoding.sampling import Sampler
from notecoder.decoding.session import Path, Steps
from notecoder.decoding.short_lists import score_terms
from notecoder.terminologies.columns import Numbers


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
        if len(allowed) == 1 and not matcher.short_list:
            matcher.consume(int(allowed[0]))
        elif written >= max_tokens:
            close(matcher)
            truncated = True
        elif slot := matcher.short_list:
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
