"""What the notes say of a phrase: that it is so, that it is not, or nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from notecoder.apps.prior_auth.passages import Hit, Passage, Passages
from notecoder.apps.prior_auth.wording import LISTS, Phrase, has_word_of, words_in
from notecoder.common.wordlists import WordLists
from notecoder.extraction.context import Action, Certainty, Time
from notecoder.extraction.layout.sections import Section
from notecoder.extraction.linking.phrases import SIDE_WORDS, SITE_WORDS
from notecoder.extraction.mention import Kind
from notecoder.extraction.phrases import word_set
from notecoder.extraction.word_classes import PROBLEM_HEADS
from notecoder.terminologies.stores.words import norm_tokens

_LISTS = WordLists(__file__)
T = TypeVar("T")
_PLANNED = (Action.ORDER, Action.RECOMMEND)
_NOT_DONE = (Action.DISCUSS, Action.DECLINE)
_WHEN = tuple(_LISTS.entries("when"))
_SOME_OF = word_set(LISTS.entries("denies only some"))
_ALLERGY = norm_tokens("allergy allergic")
_FAMILY = norm_tokens("family")


class Said(NamedTuple):
    passage: Passage
    is_so: bool


@dataclass(frozen=True)
class Asking:
    """What a question's wording lets count."""

    of_relatives: bool
    of_plans: bool
    of_now: bool
    #: As in "previous fracture", which today's is not.
    of_earlier: bool = False
    #: As in "ever used", which "not taking" does not deny.
    of_ever: bool = False

    @classmethod
    def of(cls, text: str, plans_count: bool) -> "Asking":
        is_past = has_word_of(text, "asks what has been")
        return cls(
            has_word_of(text, "asks of relatives"),
            has_word_of(text, "asks what is planned") or (plans_count and not is_past),
            has_word_of(text, "asks of now") and not has_word_of(text, "asks what was ever so"),
            has_word_of(text, "asks of an earlier time"),
            has_word_of(text, "asks what was ever so"),
        )

    def assertion(self, hit: Hit) -> bool | None:
        contexts, section = hit.contexts, hit.passage.sentence.section
        is_of_family = hit.passage.says(_FAMILY | {"history"})
        if any(bool(each.person or is_of_family) != self.of_relatives for each in contexts):
            return None
        certainties = {each.certainty for each in contexts}
        if certainties & {Certainty.UNCERTAIN, Certainty.HYPOTHETICAL}:
            return None
        mention, sentence = hit.passage.mention_at(hit.places[-1]), hit.passage.sentence
        if Certainty.NEGATED in certainties or sentence.norm(min(hit.places) - 1) == "non":
            is_of_a_drug = mention is not None and mention.kind is Kind.DRUG
            return (
                None if self.of_ever and is_of_a_drug and "never" not in sentence.norms else False
            )
        actions = {each.action for each in contexts}
        is_a_problem = mention is not None and mention.kind is Kind.PROBLEM
        if is_a_problem and self.of_earlier and contexts[-1].time is Time.CURRENT:
            return None
        is_planned = actions & set(_PLANNED) or (
            section is Section.PLAN and Action.CONTINUE not in actions
        )
        if not is_a_problem and (actions & set(_NOT_DONE) or (is_planned and not self.of_plans)):
            return None
        is_over = Action.STOP in actions or any(each.time is Time.RESOLVED for each in contexts)
        return None if is_over and self.of_now else True


def said_of(phrase: Phrase, asking: Asking, passages: Passages) -> Iterator[Said]:
    if asking.of_relatives:
        phrase = tuple(senses for senses in phrase if senses[0] != _FAMILY)
    for hit in passages.hits(phrase):
        assertion = asking.assertion(hit)
        if assertion is not None and (_is_the_thing if assertion else _denies_all_of)(hit, phrase):
            yield Said(hit.passage, assertion)
    if not asking.of_relatives:
        yield from _denied_broadly(phrase, passages)


def _is_the_thing(hit: Hit, phrase: Phrase) -> bool:
    """An allergen is not a drug that is taken, and pulmonary hypertension is not hypertension."""
    mention, asked = hit.passage.mention_at(hit.places[-1]), words_in(phrase)
    if mention is None:
        return True
    if mention.kind is Kind.ALLERGY:
        return bool(asked & _ALLERGY)
    name = norm_tokens(mention.name)
    if asked & SIDE_WORDS and (name - asked) & SIDE_WORDS:
        return False
    return (
        mention.kind is not Kind.PROBLEM
        or bool(name & PROBLEM_HEADS)
        or not (name - asked) & SITE_WORDS
        or not name >= asked
    )


def _denies_all_of(hit: Hit, phrase: Phrase) -> bool:
    """To deny calf pain, pain at rest or new pain is not to deny pain, nor one drug its class."""
    sentence, first, last = hit.passage.sentence, min(hit.places), max(hit.places)
    mention, asked = hit.passage.mention_at(hit.places[-1]), words_in(phrase)
    before = sentence.norms[max(0, (mention.first if mention else first) - 2) : first]
    if (set(before) & _SOME_OF) - asked or set(sentence.run(last, 2)[1:]) & set(_WHEN):
        return False
    harmless = asked | norm_tokens("left right acute obvious significant any")
    names = (mention.name, *mention.readings) if mention else ()
    return not names or any(norm_tokens(name) <= harmless for name in names)


def _denied_broadly(phrase: Phrase, passages: Passages) -> Iterator[Said]:
    """To deny weight loss is to deny unexplained weight loss."""
    if len(phrase) < 2:
        return
    tails = [
        frozenset().union(*(senses[0] for senses in phrase[at:])) for at in range(1, len(phrase))
    ]
    for passage, mention in passages.mentions(Kind.PROBLEM):
        context, sentence = mention.context, passage.sentence
        is_denied = context.certainty is Certainty.NEGATED and not context.person
        is_whole = not sentence.joined(mention.last) or sentence.norm(mention.last) in ("or", "and")
        if (
            is_denied
            and is_whole
            and sentence.section is not Section.EXAM
            and norm_tokens(mention.name) in tails
        ):
            yield Said(passage, False)


def agreed(found: Iterable[tuple[Passage, T]]) -> tuple[Passage, T] | None:
    """What the latest note that speaks of it says, unless it says two things."""
    listed = list(found)
    age = min((passage.age for passage, _ in listed), default=0)
    latest = [each for each in listed if each[0].age == age]
    return latest[0] if latest and all(value == latest[0][1] for _, value in latest) else None
