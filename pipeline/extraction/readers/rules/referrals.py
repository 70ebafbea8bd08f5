"""Finds referrals to a specialty, as in "refer him to cardiology" or "urology consult"."""

import re

from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.mention import Kind, Mention
from notecoder.terminologies.stores.words import norm_tokens_of

REFERRAL = norm_tokens_of(["referral"])
_SPECIALTY = (
    r"(?!(?:path|eti|radi|hist|cyt|ser)olog)[a-z]{2,20}(?:olog|iatr)(?:y|ist)|dietitian"
    r"|nutritionist|orthopedics|ent|(?:[a-z]{3,20} )?(?:surgeon|specialist|rehab|rehabilitation)"
)
_REFERRAL = re.compile(
    rf"\brefer(?:ral|red|ring)?\b(?: [a-z]+){{0,5}}? (?:to see|to|with) "
    rf"(?:an? |the )?(?P<to>{_SPECIALTY})\b"
    rf"|\b(?P<named>{_SPECIALTY}) (?:referral|consult|consultation)\b",
    re.IGNORECASE,
)


def find_referrals(sentence: Sentence) -> list[Mention]:
    mentions = []
    for found in _REFERRAL.finditer(sentence.note, sentence.start, sentence.end):
        first, last = map(sentence.place_after, found.span())
        reading = f"referral to {found['to'] or found['named']}"
        mentions.append(Mention(Kind.PROCEDURE, sentence, first, last, (reading,), REFERRAL))
    return mentions
