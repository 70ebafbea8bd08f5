"""What a reader takes from a release and hands to a store."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from notecoder.common.json import Json

#: A property: those of a concept's terms, joined by bars, that may only be near synonyms.
LOOSE_TERMS = "loose terms"
#: A property: "false" on a code that is valid, but too broad for a claim.
BILLABLE = "billable"
#: A property: on each line, a condition that ICD-10-CM does not allow beside this one.
EXCLUDES_1 = "excludes1"
#: Properties, in the publisher's words.
DEFINITION, STATUS = "definition", "status"

PARENT, MEMBER_OF, REPLACED_BY = "parent", "member of", "replaced by"
#: Links from an inactive concept to those to use in its place, the surest first.
SUCCESSORS = (
    "same as",
    REPLACED_BY,
    "possibly equivalent to",
    "possibly replaced by",
    "partially equivalent to",
    "alternative",
)
#: The code of one concept, the kind of link, and the code of another concept.
Link = tuple[str, str, str]


def association_kind(refset_name: str) -> str:
    """The kind of link for SNOMED CT's "REPLACED BY association reference set", and the like."""
    return refset_name.partition(" association")[0].lower()


class Designation(NamedTuple):
    """A name that is not searched: a formal one, or one in another language."""

    value: str
    language: str | None = None
    #: A FHIR Coding.
    use: Json = None


class MapTarget(NamedTuple):
    """A code of another system, from a map that came with the release."""

    map: str
    system: str
    code: str
    equivalence: str
    #: When the target applies, in the publisher's words.
    advice: str = ""


@dataclass(frozen=True, slots=True)
class Concept:
    code: str
    display: str
    #: The publisher's class: a SNOMED CT tag, an RxNorm term type, a LOINC scale.
    kind: str
    #: What people call it, the preferred term first.
    terms: tuple[str, ...]
    active: bool = True
    #: From 0 to 1, higher for concepts in common use.
    rank: float = 0.0
    properties: Mapping[str, str] = field(default_factory=dict)
    #: How many of the last terms only help to find it, and are not the publisher's names.
    aliases: int = 0
    #: False for a grouping that is not meant to be recorded.
    selectable: bool = True
    designations: tuple[Designation, ...] = ()
    #: Names that the publisher has withdrawn. Old records still hold them.
    former_terms: tuple[str, ...] = ()
    maps: tuple[MapTarget, ...] = ()
    #: A FHIR CodeSystem's properties, which have types and may repeat.
    fhir_properties: tuple[Json, ...] = ()

    @property
    def own_terms(self) -> tuple[str, ...]:
        return self.terms[: len(self.terms) - self.aliases]

    @property
    def loose_terms(self) -> list[str]:
        return [term for term in self.properties.get(LOOSE_TERMS, "").split("|") if term]

    @property
    def discouraged(self) -> bool:
        return self.properties.get(STATUS, "").lower() in ("deprecated", "discouraged")

    @property
    def in_good_standing(self) -> bool:
        return self.active and self.selectable and not self.discouraged

    @property
    def abstract(self) -> bool:
        return not self.selectable and BILLABLE not in self.properties


@dataclass(frozen=True, slots=True)
class Release:
    """Where a store's content came from."""

    name: str
    system: str
    version: str | None
    source: str
    licence: str
    #: A code that a partial store lacks is unknown, not invalid.
    partial: bool
    shipped: bool = False
    title: str | None = None
    #: The language of displays and terms.
    language: str | None = "en"
    case_sensitive: bool = True
    #: False where the source leaves out names, so that another display may be right too.
    all_names: bool = True


@dataclass(frozen=True, slots=True)
class Content:
    """One release of one code system, as read."""

    release: Release
    concepts: Iterable[Concept]
    links: Iterable[Link] = ()
    #: What else the reader counted, to compare with the publisher's figures.
    counts: Mapping[str, int] = field(default_factory=dict)
    #: True for a fragment, or a copy among other things. It never displaces a larger store.
    incidental: bool = False


def coding_of(concept: Concept, release: Release) -> dict[str, str]:
    version = {"version": release.version} if release.version else {}
    return {"system": release.system, **version, "code": concept.code, "display": concept.display}
