"""A starter set of CVX."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from notecoder.common.wordlists import WordLists
from notecoder.terminologies.releases.derive.canvas import canvas_names
from notecoder.terminologies.releases.derive.drugs import starter_release
from notecoder.terminologies.releases.derive.sources import Sources, synthea_displays
from notecoder.terminologies.stores.concepts import Concept, Content

_LISTS = WordLists(__file__)
_LEFT_OUT = frozenset(_LISTS.entries("not in use") + _LISTS.entries("renamed"))
# HL7's table has lost the marks that set its footnotes' numbers off.
_FOOTNOTE = re.compile(r"(?<=[a-z]{3}|NOS)\d$")


def derive_cvx(sources: Sources) -> Content:
    names = defaultdict[str, list[str]](list)
    for code, displays in synthea_displays(sources, "cvx").items():
        if code not in _LISTS.entries("renamed since Synthea's copy"):
            names[code] += displays
    for code, name in canvas_names(sources, "CVX").items():
        names[code].append(name)
    for code, name in _of_hl7(sources):
        names[code].append(name)
    concepts = [
        Concept(code, terms[0], "vaccine", tuple(dict.fromkeys(terms)))
        for code, terms in sorted(names.items())
        if code not in _LEFT_OUT
    ]
    return Content(starter_release("cvx", "Starter set from Canvas, HL7 and Synthea"), concepts)


def _of_hl7(sources: Sources) -> Iterator[tuple[str, str]]:
    """Table 0292 of HL7 version 2 is an old copy of CVX. The CDC has since spelled NOS out."""
    table = json.loads(sources.r4_package()["package/CodeSystem-v2-0292.json"])
    for concept in table["concept"]:
        if concept["code"] not in _LISTS.entries("renamed since HL7's copy"):
            name = _FOOTNOTE.sub("", concept["display"])
            yield concept["code"], name.replace("NOS", "unspecified formulation")
