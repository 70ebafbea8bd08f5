"""What the notes say of a phrase: that it is so, that it is not, or nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from notecoder.authorization.passages import Hit, Passage, Passages
from notecoder.authorization.wording import Phrase, has_word_of, words_in
from notecoder.finding.context import Action, Certainty, Time
from notecoder.finding.mention import Kind
from notecoder.finding.sections import Section
from notecoder.terminologies.words import meaning

T = TypeVar("T")
_PLANNED = (Action.ORDER, Action.RECOMMEND)
_NOT_DONE = (Action.DISCUSS, Action.DECLINE)
_WHEN = ("at", "with", "when", "while", "during")
_FAMILY = meaning("family")


class Said(NamedTuple):
    passage: Passage
    is_so: bool


@dataclass(frozen=True)
class Asking:
    """What a question's wording lets count."""

    of_relatives: bool
    of_plans: bool
    of_now: bool

    @classmethod
    def of(cls, text: str, plans_count: bool) -> "Asking":
        is_past = has_word_of(text, "asks what has been")
        return cls(
            has_word_of(text, "asks of relatives"),
            has_word_of(text, "asks what is planned") or (plans_count and not is_past),
            bool({"current", "currently", "experiencing"} & meaning(text)),
        )

    def stance(self, hit: Hit) -> bool | None:
        contexts, section = hit.contexts, hit.passage.sentence.section
        if any(bool(each.person) != self.of_relatives for each in contexts):
            return None
        certainties = {each.certainty for each in contexts}
        if certainties & {Certainty.UNCERTAIN, Certainty.HYPOTHETICAL}:
            return None
        if Certainty.NEGATED in certainties:
            return False
        actions = {each.action for each in contexts}
        mention = hit.passage.mention_at(hit.places[-1])
        is_a_problem = mention is not None and mention.kind is Kind.PROBLEM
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
        if (stance := asking.stance(hit)) is not None and (stance or _denies_all_of(hit, phrase)):
            yield Said(hit.passage, stance)
    if not asking.of_relatives:
        yield from _denied_broadly(phrase, passages)


def _denies_all_of(hit: Hit, phrase: Phrase) -> bool:
    """To deny calf pain, or pain at rest, is not to deny pain."""
    mention = hit.passage.mention_at(hit.places[-1])
    sentence = hit.passage.sentence
    after = sentence.run(max(hit.places), (mention.last if mention else 0) - max(hit.places) + 1)[
        1:
    ]
    if set(after) & set(_WHEN):
        return False
    asked = words_in(phrase)
    return (
        mention is None
        or not mention.site
        or meaning(mention.site) <= asked | meaning("left right")
    )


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
            and meaning(mention.name) in tails
        ):
            yield Said(passage, False)


def agreed(found: Iterable[tuple[Passage, T]]) -> tuple[Passage, T] | None:
    """What the latest note that speaks of it says, unless it says two things."""
    listed = list(found)
    age = min((passage.age for passage, _ in listed), default=0)
    latest = [each for each in listed if each[0].age == age]
    return latest[0] if latest and all(value == latest[0][1] for _, value in latest) else None
