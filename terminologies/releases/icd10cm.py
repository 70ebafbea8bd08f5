"""ICD-10-CM: the order file, the tabular list and the alphabetic indexes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

from notecoder.common.archives import File
from notecoder.common.errors import NotecoderError
from notecoder.terminologies.releases.job import Job, Read
from notecoder.terminologies.releases.xml_files import parsed, root_name
from notecoder.terminologies.stores.concepts import (
    BILLABLE,
    EXCLUDES_1,
    PARENT,
    Concept,
    Content,
    Link,
    Release,
)
from notecoder.terminologies.stores.synonyms import Synonyms
from notecoder.terminologies.stores.systems import ICD10CM, dotted

#: Each year's list has had more codes than this.
WHOLE_FROM = 90_000
#: Words that make a neoplasm one of chapter C.
MALIGNANT = re.compile(
    r"(?i)malignan|cancer|carcinoma|sarcoma|lymphoma|leuk|melanoma|myeloma|blastoma"
)
CODE_FIRST, USE_ADDITIONAL = "codeFirst", "useAdditionalCode"
_KEPT_NOTES = (EXCLUDES_1, CODE_FIRST, USE_ADDITIONAL)
# Order number, code with no dot, billable flag, then the short and long names, in fixed columns.
_ORDER_ROW = re.compile(r"\d{5} ([A-Z][0-9A-Z ]{6}) ([01]) (.{60}) (.+)")
_ORDER_NAME = re.compile(r"icd10cm[-_]order[-_](?!addenda).*\.txt")
# The tabular list gives the exceptions to its seventh characters in words.
_EXCEPTION = re.compile(r"7th characters? (.+?) do(?:es)? not apply to .*? 6th character (.*)")


def kind_of(code: str) -> str:
    """Chapters 20 and 21 list external causes and reasons for a visit, not diseases."""
    return "circumstance" if code[:1] in "VWXYZ" else "diagnosis"


def read(job: Job) -> Iterator[Read]:
    by_year: dict[str | None, tuple[list[Concept], dict[str, int]]] = {}
    indexes, taken = [], dict[str, File]()
    for file in job.files:
        if (root := root_name(file)) == "ICD10CM.tabular":
            tabular = parsed(file)
            _require_first(taken, f"tabular list of {tabular.findtext('version')}", file)
            counts = {"tabular entries": sum(1 for _ in tabular.iter("diag"))}
            by_year[_year(tabular.findtext("version", ""))] = (
                list(tabular_concepts(tabular)),
                counts,
            )
        elif root == "ICD10CM.index":
            indexes.append(file)
    for file in job.files:
        if _ORDER_NAME.fullmatch(file.name) or (file.named and _ORDER_ROW.match(file.head())):
            year = _year(file.name) or (next(iter(by_year)) if len(by_year) == 1 else None)
            _require_first(taken, f"order file of {year}", file)
            listed, counts = by_year.get(year, ([], {}))
            by_year[year] = _with_notes(list(_ordered(file)), listed), counts
    for year in sorted(by_year, key=lambda year: year or ""):
        yield content_of(year, job.source, *by_year[year])
    for file in indexes:
        index = parsed(file)
        # The tables of drugs and of neoplasms share this root, and hold no phrases.
        if entries := [e for term in index.iter("mainTerm") for e in _index_entries(term, [])]:
            yield Synonyms(index.findtext("title", "").strip() or file.name, ICD10CM, entries)


def _require_first(taken: dict[str, File], what: str, file: File) -> None:
    if (first := taken.setdefault(what, file)) is not file:
        raise NotecoderError(f"{first.place} and {file.place}: each is the {what}. Name one.")


def content_of(
    year: str | None, source: str, concepts: list[Concept], counts: dict[str, int]
) -> Content:
    release = Release(
        name="icd10cm",
        system=ICD10CM,
        version=year,
        source=source,
        licence="Public domain",
        partial=len(concepts) < WHOLE_FROM,
        title="ICD-10-CM",
    )
    billable = sum(concept.selectable for concept in concepts)
    return Content(release, concepts, list(_parents(concepts)), {**counts, "billable": billable})


def _year(text: str) -> str | None:
    return next(iter(re.findall(r"20\d\d", text)), None)


def _concept(code: str, names: Sequence[str], billable: bool) -> Concept:
    return Concept(
        code=code,
        display=names[0],
        kind=kind_of(code),
        terms=tuple(dict.fromkeys(names)),
        properties={BILLABLE: str(billable).lower()},
        selectable=billable,
    )


def _parents(concepts: list[Concept]) -> Iterator[Link]:
    codes = {concept.code for concept in concepts}
    for concept in concepts:
        shorter = (concept.code[:end] for end in range(len(concept.code) - 1, 2, -1))
        if parent := next((code for code in shorter if code in codes), None):
            yield concept.code, PARENT, parent


def _ordered(file: File) -> Iterator[Concept]:
    for number, line in file.lines():
        if row := _ORDER_ROW.fullmatch(line.rstrip()):
            yield _concept(dotted(row[1].strip()), (row[4].strip(), row[3].strip()), row[2] == "1")
        elif line.strip():
            raise file.fault(number, "not a row of the order file, which has fixed columns")


def _with_notes(ordered: list[Concept], listed: list[Concept]) -> list[Concept]:
    """The order file says which codes there are, and the tabular list adds to them."""
    tabular = {concept.code: concept for concept in listed}
    return [
        replace(
            concept,
            terms=tuple(dict.fromkeys((*concept.terms, *tabular[concept.code].terms))),
            properties={**tabular[concept.code].properties, **concept.properties},
        )
        if concept.code in tabular
        else concept
        for concept in ordered
    ]


def tabular_concepts(tabular: Element) -> Iterator[Concept]:
    for category in tabular.iterfind("chapter/section/diag"):
        yield from _entries(category, {}, [])


def _entries(entry: Element, sevenths: dict[str, str], notes: list[str]) -> Iterator[Concept]:
    """An entry and those under it, which inherit its seventh characters and its notes."""
    code, name = entry.findtext("name", "").strip(), entry.findtext("desc", "").strip()
    defined = entry.findall("sevenChrDef/extension")
    sevenths = {each.get("char", ""): (each.text or "").strip() for each in defined} or sevenths
    notes = notes + _notes(entry, "notes")
    children = entry.findall("diag")
    if code and name:
        names = [name, *_notes(entry, "inclusionTerm"), *_notes(entry, "includes")]
        concept = _concept(code, names, not children and not sevenths)
        kept = {kind: text for kind in _KEPT_NOTES if (text := "\n".join(_notes(entry, kind)))}
        yield replace(concept, properties={**concept.properties, **kept})
    for child in children:
        yield from _entries(child, sevenths, notes)
    stem = code.replace(".", "").ljust(6, "X")
    for seventh, meaning in sevenths.items() if code and not children else ():
        if not any(_is_excepted(stem[5], seventh, note) for note in notes):
            yield _concept(dotted(stem + seventh), [f"{name}, {meaning}"], True)


def _notes(entry: Element, kind: str) -> list[str]:
    return [note.text.strip() for note in entry.iterfind(f"{kind}/note") if note.text]


def _is_excepted(sixth: str, seventh: str, note: str) -> bool:
    exception = _EXCEPTION.match(note)
    return bool(
        exception
        and seventh in re.findall(r"\b[A-Z0-9]\b", exception[1])
        and sixth in re.findall(r"\b[A-Z0-9]\b", exception[2])
    )


def _index_entries(term: Element, above: list[str]) -> Iterator[tuple[str, str]]:
    """A title is only a fragment, so it is joined to those above it, without optional words."""
    title = term.find("title")
    pieces = [] if title is None else [title.text, *(child.tail for child in title)]
    phrase = [*above, " ".join(" ".join(filter(None, pieces)).split())]
    for code in term.iterfind("code"):
        # A dash marks a code that needs more characters: the entry then names its category.
        yield (code.text or "").strip().rstrip(".-"), ", ".join(phrase)
    for child in term.iterfind("term"):
        yield from _index_entries(child, phrase)
