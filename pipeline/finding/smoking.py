"""Finds smoking status. The first pattern that fits a sentence wins."""

import re

from notecoder.finding.mention import Kind, Mention
from notecoder.finding.sentences import Sentence

_TOBACCO = r"(?:smoking|tobacco(?: use)?|cigarettes?|nicotine use)"
_LABEL = rf"(?:{_TOBACCO}|smoker)(?: status| history)?\s*:\s*"
_NOT_TOBACCO = r"(?! (?:\w+ )?(?:marijuana|cannabis|weed|crack|detector))"
_PATTERNS = {
    "Never smoked tobacco": rf"never[- ](?:a |been a )?smok(?:ed|er){_NOT_TOBACCO}|never used tobacco|{_LABEL}never"
    rf"|(?:no|denies(?: any| a)?) history of {_TOBACCO}|lifelong non-?smoker",
    "Ex-smoker": rf"(?:former|ex|previous|past|prior)[- ](?:\w+ )?(?:smoker|tobacco user)|used to smoke(?! more| less)"
    rf"|(?<!to )(?<!not )(?<!should )(?<!will )(?:quit|stopped|gave up) (?:using )?{_TOBACCO}"
    rf"|no longer smokes|{_LABEL}(?:former|quit)|smok(?:ed|er|ing)\b[^.;]{{0,60}}?(?<!to )\bquit(?= in| \w+ \w+ ago)",
    "Non-smoker": rf"non-? ?smoker|not a smoker|(?:does not|doesn['’]t|do not) (?:currently )?"
    rf"(?:drink(?: alcohol)? or )?(?:smoke{_NOT_TOBACCO}|use tobacco)|{_LABEL}(?:no|none|denies)"
    rf"|(?:denies|no)(?: any| current)?(?: alcohol(?: use)?(?:,| or| and))? {_TOBACCO}(?! cessation| exposure){_NOT_TOBACCO}",
    "Smoker": rf"(?<!passive )(?:current(?:ly)? (?:\w+ ){{0,2}})?smoker|smokes{_NOT_TOBACCO}"
    rf"|(?:continues to|still) smok(?:e|ing){_NOT_TOBACCO}|(?:is|currently|reports|admits to) smoking{_NOT_TOBACCO}"
    rf"|{_LABEL}(?:yes|current)",
}
_STATUSES = {
    term: re.compile(
        rf"\b(?:{pattern})\b".replace(" ", r"\s").replace(r"[-\s]", r"[\s-]"), re.IGNORECASE
    )
    for term, pattern in _PATTERNS.items()
}


def find_smoking(sentence: Sentence) -> list[Mention]:
    for term, pattern in _STATUSES.items():
        if found := pattern.search(sentence.note, sentence.start, sentence.end):
            first, last = sentence.place_after(found.start()), sentence.place_after(found.end())
            if first < last:
                return [Mention(Kind.SMOKING, sentence, first, last, (term,))]
    return []
