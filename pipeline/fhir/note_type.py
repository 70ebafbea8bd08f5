"""A DocumentReference's type, from the type that the note's source gives."""

from notecoder.common.json import Json
from notecoder.extraction.note import NoteType
from notecoder.fhir.named_codes import NamedCodes
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import coding_of


def concept_of(given: NoteType | None, catalog: Catalog, codes: NamedCodes) -> Json:
    """US Core wants a LOINC code of a document. "Note" is added unless the store knows of one."""
    general = codes.test("Note")
    if given is None:
        return general
    loinc, is_document = catalog.store("loinc"), False
    known: list[Json] = []
    others: list[Json] = []
    for system, code in given.codes:
        concept = loinc.lookup(code) if system == loinc.release.system else None
        if concept and concept.active:
            known.append(coding_of(concept, loinc.release))
            is_document |= concept.kind.casefold() == "doc"
        else:
            # The source's display is often its own, which a validator would refuse.
            others.append({"system": system, "code": code})
    added = [each for each in general.get("coding", []) if not is_document and each not in known]
    parts = {"coding": [*known, *added, *others], "text": given.text or general.get("text")}
    return {name: part for name, part in parts.items() if part}
