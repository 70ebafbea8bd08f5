"""A note's text cut at its facts' quotes, for the review page and for notebooks."""

import base64
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from notecoder.common.json import Json
from notecoder.extraction.facts import Fact

STYLE = Path(__file__).with_suffix(".css")
#: By resource type. Each has a colour, a line and a name of its own.
KINDS = {
    "Condition": "problem",
    "AllergyIntolerance": "allergy",
    "MedicationStatement": "drug",
    "MedicationRequest": "drug",
    "Immunization": "vaccine",
    "Observation": "result",
    "Procedure": "procedure",
    "ServiceRequest": "order",
    "FamilyMemberHistory": "family",
}
Span = tuple[int, int]


class Piece(NamedTuple):
    text: str
    #: Of the spans that cover it, the narrowest first, and of those that end with it.
    keys: list[str]
    ending: list[str]


def spans_of(fact: Fact) -> list[Span]:
    return [(fact.start, fact.end), *((each.start, each.end) for each in fact.other_quotes)]


def pieces_of(text: str, spans: Mapping[str, Sequence[Span]]) -> Iterator[Piece]:
    """Cut here, in code points, since a browser counts an emoji as two."""
    starting = defaultdict[int, list[tuple[int, int, str]]](list)
    for key, own in spans.items():
        for start, end in own:
            starting[start].append((end - start, end, key))
    edges = {0, len(text), *(edge for own in spans.values() for span in own for edge in span)}
    open_: list[tuple[int, int, str]] = []
    for start, stop in pairwise(sorted(edges)):
        open_ = sorted(each for each in (*open_, *starting[start]) if each[1] > start)
        ending = [key for _, end, key in open_ if end == stop]
        yield Piece(text[start:stop], [key for _, _, key in open_], ending)


def attachment_of(bundle: Json) -> Json:
    resources = (entry["resource"] for entry in bundle["entry"])
    document = next(each for each in resources if each["resourceType"] == "DocumentReference")
    return document["content"][0]["attachment"]


def note_text_of(bundle: Json) -> str | None:
    data = attachment_of(bundle).get("data")
    return base64.b64decode(data).decode() if data else None


def as_html(text: str | None, facts: Sequence[Fact]) -> str:
    by_key = {fact.reference: fact for fact in facts}
    parts = []
    for piece in pieces_of(text, {f.reference: spans_of(f) for f in facts}) if text else ():
        kinds = [KINDS[by_key[key].resource_type] for key in piece.keys]
        label = (
            f' data-label="{KINDS[by_key[piece.ending[0]].resource_type]}"' if piece.ending else ""
        )
        shown = escape(piece.text)
        parts.append(f'<mark class="{kinds[0]}"{label}>{shown}</mark>' if kinds else shown)
    rows = [
        (
            f.quote,
            f.resource_type,
            f.code or "no code",
            f.display or "",
            f.status,
            f"{f.confidence:.2f}",
            "review" * f.needs_review,
        )
        for f in facts
    ]
    head = ("quote", "resource", "code", "display", "status", "confidence", "")
    table = "".join(
        f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>"
        for tag, row in [("th", head), *(("td", row) for row in rows)]
    )
    # The classes keep a notebook from reading dollar signs as mathematics.
    return (
        f'<style>{STYLE.read_text()}</style><div class="tex2jax_ignore mathjax_ignore">'
        f'<div class="note-text">{"".join(parts)}</div><table>{table}</table></div>'
    )
