"""The kinds of word that clinical phrases are made of."""

import re

from notecoder.common.wordlists import WordLists
from notecoder.extraction.phrases import Phrases, word_set

_LISTS = WordLists(__file__)
SITES = word_set(_LISTS.entries("sites"))
SIDES = word_set(_LISTS.entries("sides"))
POSITIONS = word_set(_LISTS.entries("positions"))
PLACE_WORDS = SITES | SIDES | POSITIONS
DEGREES = word_set(_LISTS.entries("degrees"))
KINDS_OF = word_set(_LISTS.entries("kinds of"))
PAIRED = word_set(_LISTS.entries("often paired"))
HARMS = word_set(_LISTS.entries("harms, before a site"))
PROBLEM_HEADS = word_set(_LISTS.entries("problem heads"))
VAGUE_HEADS = word_set(_LISTS.entries("heads that need a qualifier"))
PROCEDURE_HEADS = word_set(_LISTS.entries("procedure heads"))
COMPOUNDS = word_set(_LISTS.entries("ends a compound"))
HEALTHY = word_set(_LISTS.entries("not a problem"))
IDIOMS = Phrases(dict.fromkeys(_LISTS.entries("not a mention"), True))
PROBLEM_ENDING = re.compile(rf".{{3,}}(?:{'|'.join(_LISTS.entries('problem endings'))})")
PROCEDURE_ENDING = re.compile(rf".{{2,}}(?:{'|'.join(_LISTS.entries('procedure endings'))})")
#: Signs that are of one place, and say little without it.
LOCAL_SIGNS = word_set(_LISTS.entries("local signs"))
SITE_OF_SYSTEM = _LISTS.table("the place that a system is examined at")
LIMB_PARTS = word_set(_LISTS.entries("parts of limbs"))
