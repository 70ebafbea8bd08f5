"""The kinds of word that clinical phrases are made of."""

import re

from notecoder.common.wordlists import WordLists
from notecoder.extraction.phrases import word_set

_LISTS = WordLists(__file__)
SITES = word_set(_LISTS.entries("sites"))
SIDES = word_set(_LISTS.entries("sides"))
POSITIONS = word_set(_LISTS.entries("positions"))
PLACE_WORDS = SITES | SIDES | POSITIONS
DEGREES = word_set(_LISTS.entries("degrees"))
PAIRED = word_set(_LISTS.entries("often paired"))
PROBLEM_HEADS = word_set(_LISTS.entries("problem heads"))
VAGUE_HEADS = word_set(_LISTS.entries("heads that need a qualifier"))
PROCEDURE_HEADS = word_set(_LISTS.entries("procedure heads"))
PROBLEM_ENDING = re.compile(rf".{{3,}}(?:{'|'.join(_LISTS.entries('problem endings'))})")
#: Signs that are of one place, and say little without it.
LOCAL_SIGNS = word_set(_LISTS.entries("local signs"))
SITE_OF_SYSTEM = _LISTS.table("the place that a system is examined at")
LIMB_PARTS = word_set(_LISTS.entries("parts of limbs"))
