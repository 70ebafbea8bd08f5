"""Finds smoking status. The first status with a pattern that fits a sentence wins."""

import re

from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention

_TOBACCO = r"(?:smoking|tobacco(?: use)?|cigarettes?|nicotine use)"
_LABEL = rf"(?:{_TOBACCO}|smoker)(?: status| history)?\s*:\s*"
_NOT_TOBACCO = r"(?! (?:\w+ )?(?:marijuana|cannabis|weed|crack|detector|cessation|exposure))"
_ALCOHOL = r"(?:(?:drink )?(?:alcohol(?: use)?|drink|drinking)(?:,| or| and) )?"
_PATTERNS = {
    "Never smoked tobacco": (
        rf"never(?:-| )(?:a |been a )?smok(?:ed|er){_NOT_TOBACCO}",
        rf"(?:no|denies(?: any| a)?) history of {_TOBACCO}",
        rf"never used tobacco|lifelong non-?smoker|{_LABEL}never",
    ),
    "Ex-smoker": (
        r"(?:former|ex|previous|past|prior)(?:-| )(?:\w+ )?(?:smoker|tobacco user?)",
        rf"(?<!to )(?<!not )(?<!should )(?<!will )(?:quit|stopped|gave up) (?:using )?{_TOBACCO}",
        r"smok(?:ed|er|ing)\b[^.;]{0,60}?(?<!to )\bquit(?= in| \w+ \w+ ago)",
        rf"used to smoke(?! more| less)|no longer smokes|{_LABEL}(?:former|quit)",
    ),
    "Non-smoker": (
        rf"(?:does not|doesn['’]t) (?:currently )?{_ALCOHOL}(?:smoke|use tobacco){_NOT_TOBACCO}",
        rf"(?:denies|no)(?: any| current)? {_ALCOHOL}{_TOBACCO}{_NOT_TOBACCO}",
        rf"non-? ?smoker|not a smoker|{_LABEL}(?:no|none|denies)",
    ),
    "Smoker": (
        rf"(?<!passive )(?:current(?:ly)? (?:\w+ ){{0,2}})?smoker|smokes{_NOT_TOBACCO}",
        rf"(?:continues to|still|is|currently|reports|admits to) smok(?:e|ing){_NOT_TOBACCO}",
        rf"{_LABEL}(?:yes|current)",
    ),
}
_STATUSES = {
    term: re.compile(rf"\b(?:{'|'.join(patterns)})\b".replace(" ", r"\s"), re.IGNORECASE)
    for term, patterns in _PATTERNS.items()
}


def find_smoking(sentence: Sentence) -> list[Mention]:
    for term, pattern in _STATUSES.items():
        if found := pattern.search(sentence.note, sentence.start, sentence.end):
            first, last = sentence.place_after(found.start()), sentence.place_after(found.end())
            if first < last:
                return [
                    Mention(
                        Kind.SMOKING, sentence, first, last, (term,), stated=term.startswith("N")
                    )
                ]
    return []
