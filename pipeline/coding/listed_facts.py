"""Turns the facts that a model listed into mentions, with the rules as a second reader.

Doses, values and dates are read from the note by code, as for any mention.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from notecoder.coding.candidates import Candidate, ShortList
from notecoder.coding.decide import NOT_STATED, UNSURE, Decision, decide
from notecoder.coding.whole_note import FORMS, Listed
from notecoder.finding.context import Certainty, Context, Time
from notecoder.finding.drugs import drug_at
from notecoder.finding.lexicon import Lexicon
from notecoder.finding.measurements import result_at
from notecoder.finding.mention import Kind, Mention
from notecoder.finding.sentences import Sentence
from notecoder.terminologies.value_set import ValueSet

ONLY_THE_MODEL = "only the model found this"
READ_OTHERWISE = "the rules read this otherwise"
NOT_LISTED = "found by the rules, and not listed by the model"
_NOT_IN_QUOTE = "the model's quote does not hold its name for this"
_LISTED_TWICE = "the model lists these words twice, in different ways"
_OTHER_DETAIL = "the model reads another result or reaction"
_OWN_CODE = "the model chose this code, and the note's words do not lead to it"
_NOT_THE_BEST = "the note's words fit another code better"
_TIMES = {"history": Time.PAST, "resolved": Time.RESOLVED}
_CERTAINTIES = {"refuted": Certainty.NEGATED, "unconfirmed": Certainty.UNCERTAIN}


class Stated(NamedTuple):
    mention: Mention
    #: The resource to write, or the reason to write none.
    decision: Decision | str
    #: The model's own concept, as a row of a value set.
    term: tuple[ValueSet, int] | None = None


def stated_by(
    listed: Sequence[Listed],
    found: Sequence[Mention],
    sentences: Sequence[Sentence],
    lexicon: Lexicon,
) -> list[Stated]:
    """`found` is what the rules found. What the model passed over is set aside."""
    by_sentence = defaultdict[int, list[Mention]](list)
    for mention in found:
        by_sentence[mention.sentence.start].append(mention)
    stated: dict[Hashable, Stated] = {}
    for item in listed:
        at = bisect_right(sentences, item.name[0], key=lambda sentence: sentence.end)
        sentence = sentences[min(at, len(sentences) - 1)]
        for each in _stated(item, sentence, by_sentence[sentence.start], lexicon):
            mention = each.mention
            first = stated.setdefault((item.resource_type, mention.span, mention.readings), each)
            if (first.decision, first.mention.context) != (each.decision, mention.context):
                first.mention.doubts += (_LISTED_TWICE,)
    kept = {(each.mention.kind, each.mention.span) for each in stated.values()}
    others = [
        Stated(mention, reason if isinstance(reason := decide(mention), str) else NOT_LISTED)
        for mention in found
        if (mention.kind, mention.span) not in kept
    ]
    return sorted([*stated.values(), *others], key=lambda each: each.mention.span)


def _stated(
    item: Listed, sentence: Sentence, found: Sequence[Mention], lexicon: Lexicon
) -> list[Stated]:
    words = sentence.words
    first = min(bisect_right(words, item.name[0], key=lambda word: word.end), len(words) - 1)
    last = max(sentence.place_after(item.name[1]), first + 1)
    decision, kinds = _decision(item), FORMS[item.resource_type].kinds
    alike = [m for m in found if m.kind in kinds and m.first < last and first < m.last]
    if item.resource_type == "Observation":
        alike = [m for m in alike if m.values or m.outcome or m.kind is not Kind.TEST]
    # A name that runs over several of the rules' mentions speaks of the one it covers most.
    best = max(alike, key=lambda m: min(last, m.last) - max(first, m.first), default=None)
    mentions = [
        _confirmed(item, decision, mention)
        for mention in alike
        if best and (mention.first, mention.last) == (best.first, best.last)
    ] or [_new(item, kinds[0], sentence, range(first, last), lexicon)]
    for mention in mentions:
        mention.doubts += () if item.quote else (_NOT_IN_QUOTE,)
    return [Stated(mention, decision, item.term) for mention in mentions]


def _decision(item: Listed) -> Decision:
    if item.resource_type == "FamilyMemberHistory":
        return Decision(item.resource_type, "partial")
    if item.resource_type.endswith("Request"):
        return Decision(item.resource_type, "active", item.status)
    doubt = {"unconfirmed": UNSURE, "unknown": NOT_STATED}.get(item.status)
    return Decision(item.resource_type, item.status, doubt=doubt)


def _context(item: Listed) -> Context:
    return Context(
        _CERTAINTIES.get(item.status, Certainty.AFFIRMED),
        _TIMES.get(item.status, Time.CURRENT),
        item.status if item.resource_type == "FamilyMemberHistory" else None,
    )


def _confirmed(item: Listed, decision: Decision, found: Mention) -> Mention:
    context, own = _context(item), decide(found)
    agrees = (
        isinstance(own, Decision)
        and replace(own, doubt=None) == replace(decision, doubt=None)
        and context.person == found.context.person
    )
    doubts = [own.doubt if isinstance(own, Decision) and agrees else READ_OTHERWISE]
    if item.detail and not (found.span[0] < item.detail[1] and item.detail[0] < found.span[1]):
        doubts.append(_OTHER_DETAIL)
    return replace(
        found,
        context=found.context if agrees else context,
        doubts=(*found.doubts, *filter(None, doubts)),
    )


def _new(item: Listed, kind: Kind, sentence: Sentence, places: range, lexicon: Lexicon) -> Mention:
    detail = item.detail if item.detail and item.detail[1] <= sentence.end else None
    if kind is Kind.DRUG:
        mention = drug_at(sentence, places, lexicon)
    elif kind is Kind.TEST:
        mention = result_at(sentence, places, detail, lexicon)
    else:
        name = " ".join(sentence.text(places.start, places.stop).split())
        mention = Mention(kind, sentence, places.start, places.stop, (name,))
        if detail:
            mention.outcome = " ".join(sentence.note[slice(*detail)].split())
            mention.quote_span = mention.span[0], detail[1]
    mention.context = _context(item)
    mention.doubts += (ONLY_THE_MODEL,)
    return mention


def with_term(short_list: ShortList, stated: Stated) -> ShortList:
    """The model's term settles a short list that holds it. Elsewhere it is a proposal."""
    value_set = short_list.value_set
    if not stated.term or stated.term[0].store is not value_set.store:
        return short_list
    if (match := value_set.match(stated.term[1])) is None:
        return short_list
    others = tuple(each.match for each in short_list.candidates if each.match.row != match.row)
    similar = tuple(each for each in short_list.similar if each.row != match.row)
    for candidate in short_list.candidates:
        if candidate.match.row == match.row:
            is_best = candidate.prior >= short_list.candidates[0].prior
            doubt = candidate.doubt or (None if is_best else _NOT_THE_BEST)
            return ShortList(value_set, (replace(candidate, doubt=doubt),), True, others + similar)
    # A drug, a vaccine or a test that is nearly right is another one.
    if not others and stated.mention.kind in (Kind.PROBLEM, Kind.PROCEDURE):
        return ShortList(value_set, (Candidate(match, doubt=_OWN_CODE),), True, similar)
    return replace(short_list, similar=(match, *similar))
