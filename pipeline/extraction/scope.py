"""The sections and resource types that a user chose to code."""

from collections.abc import Iterable

from notecoder.common.errors import NotecoderError
from notecoder.extraction.deciding import FACT_TYPES, Decision, decide
from notecoder.extraction.layout.sections import Section, section_of
from notecoder.extraction.mention import Mention
from notecoder.extraction.reasons import NoFact


class Scope:
    def __init__(self, sections: Iterable[str], resource_types: Iterable[str]) -> None:
        """With none of either, all are coded."""
        self.sections = sorted({_section(name).value for name in _names(sections)})
        self.resource_types = sorted({_resource_type(name) for name in _names(resource_types)})

    def decide(self, mention: Mention) -> Decision | NoFact:
        if isinstance(decision := decide(mention), NoFact):
            return decision
        if self.sections and mention.sentence.section not in self.sections:
            return NoFact.OTHER_SECTION
        if self.resource_types and decision.resource_type not in self.resource_types:
            return NoFact.OTHER_TYPE
        return decision


def _names(given: Iterable[str]) -> list[str]:
    lists = [given] if isinstance(given, str) else given
    return [name.strip().casefold() for each in lists for name in each.split(",")]


def _section(name: str) -> Section:
    if section := Section(name) if name in set(Section) else section_of(name):
        return section
    raise NotecoderError(f"'{name}' is no section. They are: {', '.join(Section)}.")


def _resource_type(name: str) -> str:
    if found := next((each for each in FACT_TYPES if each.casefold() == name), None):
        return found
    raise NotecoderError(f"'{name}' is no type of fact. They are: {', '.join(FACT_TYPES)}.")
