"""What a reader gives: a span of the note, and what the words around it say."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum

from notecoder.extraction.context import Context
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.reasons import Doubt, NoFact
from notecoder.terminologies.value_sets.value_set import ValueSet


class Kind(StrEnum):
    PROBLEM = "problem"
    PROCEDURE = "procedure"
    DRUG = "drug"
    ALLERGY = "allergy"
    VACCINE = "vaccine"
    VITAL_SIGN = "vital sign"
    TEST = "test"
    SMOKING = "smoking status"


@dataclass(frozen=True, slots=True)
class Amount:
    #: With the digits that the note gives.
    value: Decimal
    unit: str | None = None
    ucum: str | None = None
    comparator: str | None = None


@dataclass(frozen=True, slots=True)
class Timing:
    times: int
    period: Decimal
    period_unit: str
    times_max: int | None = None
    period_max: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Dosage:
    text: str
    dose: Amount | None = None
    dose_max: Amount | None = None
    strength: Amount | None = None
    form: str | None = None
    #: The route's name in SNOMED CT.
    route: str | None = None
    timing: Timing | None = None
    duration: Amount | None = None
    as_needed: bool = False
    modified_release: bool = False
    #: The schedule goes on in words that we cannot read, so only its text can be trusted.
    unread: bool = False


@dataclass(frozen=True, slots=True)
class When:
    text: str
    #: A FHIR date, as precise as the words and the note's own date make certain.
    date: str | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Mention:
    kind: Kind
    sentence: Sentence = field(repr=False)
    #: The places in the sentence of the name's first word, and of the word after its last.
    first: int
    last: int
    #: What the name may mean, with abbreviations spelled out. Several if it is ambiguous.
    readings: tuple[str, ...] = field(repr=False)
    #: The words that a concept must cover to be this thing at all: "pain" in "left knee pain".
    head: frozenset[str] = field(default=frozenset(), repr=False)
    #: The offsets of the quote, where it takes in more than the name.
    quote_span: tuple[int, int] | None = None
    context: Context = field(default_factory=Context)
    site: str | None = None
    #: For a sign with no site of its own, the one that its surroundings give.
    nearby_site: str | None = None
    when: When | None = None
    dosage: Dosage | None = None
    #: One number, or two for a blood pressure.
    values: tuple[Amount, ...] = ()
    #: A result in words, or an allergy's reaction.
    outcome: str | None = None
    specimen: str | None = None
    #: Whether the words settle the matter, so that a "no" in or before them denies nothing.
    stated: bool = False
    doubts: tuple[Doubt, ...] = ()
    #: Why it states no fact, where its reader knows a cause that its context does not show.
    no_fact: NoFact | None = None
    #: The concept that its reader proposes, as a row of a value set.
    concept: tuple[ValueSet, int] | None = field(default=None, repr=False)

    def doubted(self, *doubts: Doubt | None) -> "Mention":
        return replace(self, doubts=(*self.doubts, *filter(None, doubts)))

    @property
    def is_observed(self) -> bool:
        return self.kind in (Kind.SMOKING, Kind.VITAL_SIGN) or bool(self.values or self.outcome)

    @property
    def name(self) -> str:
        return " ".join(self.sentence.text(self.first, self.last).split())

    @property
    def span(self) -> tuple[int, int]:
        words = self.sentence.words
        return self.quote_span or (words[self.first].start, words[self.last - 1].end)
