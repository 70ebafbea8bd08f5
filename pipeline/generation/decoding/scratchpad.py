"""Free text before the answer. A reasoning model writes it between its own tags."""

from notecoder.generation.decoding.sampling import Sampler
from notecoder.generation.decoding.session import Path, Steps
from notecoder.generation.decoding.tokenizer import THINK, THOUGHT, Tokenizer

_PLAIN_CUES = ("Reasoning:", "\nAnswer:", "\n")
_THINKING_CUES = (f"{THINK}\n", THOUGHT, "\n\n")
#: No closing cue takes more tokens.
_LOOKED_BACK = 12


def write_scratchpad(
    path: Path, tokenizer: Tokenizer, sampler: Sampler, budget: int
) -> Steps[tuple[Path, str]]:
    """The path to the answer's start, and the text. With no budget, only an open tag is closed."""
    is_open = tokenizer.decode(path.tokens()[-_LOOKED_BACK:]).rstrip().endswith(THINK.encode())
    if not (budget or is_open):
        return path, ""
    opening, closing, gap = _THINKING_CUES if is_open or tokenizer.reasons else _PLAIN_CUES
    start = path = path if is_open else path.then(tokenizer.encode_markup(opening))
    written: list[int] = []
    while len(written) < budget:
        [after] = yield [path]
        token, _ = sampler.choose(sampler.biased(after)[: tokenizer.size])
        if token in tokenizer.ends:
            break
        written.append(token)
        path = path.then([token])
        if closing.encode() in tokenizer.decode(written[-_LOOKED_BACK:]):
            break
    text = tokenizer.decode(written).decode(errors="ignore").partition(closing)[0]
    # The last token may have run past the cue, so the text is cut and read again from there.
    return start.then(tokenizer.encode(text) + tokenizer.encode_markup(closing + gap)), text.strip()
