"""What a reader gives: a span of the note, and what the words around it say."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from notecoder.extraction.amount import Amount
from notecoder.extraction.context import Action, Context
from notecoder.extraction.dosage import Dosage
from notecoder.extraction.layout.sentences import Sentence
from notecoder.extraction.reasons import Doubt


class Kind(StrEnum):
    PROBLEM = "problem"
    PROCEDURE = "procedure"
    DRUG = "drug"
    ALLERGY = "allergy"
    VACCINE = "vaccine"
    VITAL_SIGN = "vital sign"
    TEST = "test"
    SMOKING = "smoking status"
    RESUSCITATION = "code status"


@dataclass(frozen=True, slots=True)
class When:
    text: str
    #: A FHIR date, as precise as the words and the note's own date make certain.
    date: str | None = None
    #: Whether the words say so themselves, as "this morning" does.
    is_today: bool = False


@dataclass(frozen=True, slots=True)
class Limits:
    """A result's reference range."""

    text: str
    low: Amount | None = None
    high: Amount | None = None

    @property
    def either(self) -> Amount | None:
        """For its unit."""
        return self.low or self.high


@dataclass(frozen=True, slots=True)
class Death:
    """A relative's."""

    age: Amount | None
    #: Whether the note says that it came of the problem that is mentioned.
    is_caused: bool


@dataclass(frozen=True, slots=True)
class Scores:
    """A reader's own probabilities for a mention."""

    #: That its words name a thing of this kind.
    kind: float
    #: That it starts and ends where it does.
    edges: float
    #: Of each context that its kind can have.
    contexts: Mapping[str, float]
    person: float
    #: Whether the cue words around it give the same context.
    cues_agree: bool = True


@dataclass(frozen=True, eq=False, slots=True)
class Mention:
    kind: Kind
    sentence: Sentence = field(repr=False)
    #: The places in the sentence of the name's first word, and of the word after its last.
    first: int
    last: int
    #: What the name may mean, with abbreviations spelled out. Several if it is ambiguous.
    readings: tuple[str, ...] = field(repr=False)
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
    #: A result's flag, as one of HL7's interpretation codes.
    flag: str | None = None
    limits: Limits | None = None
    #: What tells a result from others of its test and day: its place in a trend or a table.
    place: int | None = None
    #: The name of a test that the note gives by its place alone, as in a diagram.
    label: str | None = None
    specimen: str | None = None
    onset_age: Amount | None = None
    death: Death | None = None
    doubts: tuple[Doubt, ...] = ()
    #: The standard name that its reader gives it, which is searched for too.
    term: str | None = field(default=None, repr=False)
    #: None for a reader that has no probabilities.
    scores: Scores | None = None

    def doubted(self, *doubts: Doubt | None) -> "Mention":
        return replace(self, doubts=(*self.doubts, *filter(None, doubts)))

    @property
    def is_observed(self) -> bool:
        has_result = self.kind is Kind.TEST and self.context.action is Action.DONE
        always = self.kind in (Kind.SMOKING, Kind.VITAL_SIGN)
        return always or has_result or bool(self.values or self.outcome)

    @property
    def name(self) -> str:
        return self.label or " ".join(self.sentence.text(self.first, self.last).split())

    @property
    def name_span(self) -> tuple[int, int]:
        words = self.sentence.words
        return words[self.first].start, words[self.last - 1].end

    @property
    def span(self) -> tuple[int, int]:
        """The quote's offsets in the cleaned text."""
        return self.quote_span or self.name_span

    @property
    def original_span(self) -> tuple[int, int]:
        """The quote's offsets in the note as it was given."""
        return self.sentence.source.original(*self.span)
