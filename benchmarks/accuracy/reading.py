"""Mentions and contexts on the project's corpus, in which a fact's code does not count."""

from collections import Counter, defaultdict
from functools import cache

import corpus
from corpora import CORPORA, records, row, share

from notecoder.common.defaults import default_home
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.mention import Kind
from notecoder.fhir.named_codes import NamedCodes
from notecoder.learning.evaluation.claims import Claim, context_of
from notecoder.learning.evaluation.matching import is_same_span, overlaps, pairs_of
from notecoder.learning.evaluation.scores import calibration, calibration_error
from notecoder.learning.evaluation.substances import names_of
from notecoder.learning.training.marks import MarkedNote
from notecoder.learning.training.variants import flattened, wrapped
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.shipped import read_release
from notecoder.terminologies.stores.systems import RXNORM, UNII, known_system
from notecoder.terminologies.stores.words import norm_tokens
from support import rxnorm_names
from support.cases import cases_in, faults_in


def notes_of(setting):
    return list(corpus.rows("development" if setting.tuning else "test"))


def gold_of(note):
    return [
        Claim(
            fact["resource_type"],
            context_of(fact["resource_type"], fact["status"]),
            tuple(map(tuple, fact["spans"])),
            tuple((known_system(each["system"]), each["code"]) for each in fact["codes"]),
            optional=fact.get("optional", False),
            displays={
                (RXNORM, each["code"]): _rxnorm_rows()[each["code"]]["name"].removesuffix(" atom")
                for each in fact["codes"]
                if known_system(each["system"]) == RXNORM and each["code"] in _rxnorm_rows()
            },
        )
        for fact in note["facts"]
    ]


@cache
def _rxnorm_rows():
    table = rxnorm_names(CORPORA.parent / "terminologies/rxnorm/rxnorm-names.tsv.xz")
    return {each["rxcui"]: each for each in table}


@cache
def _rxnorm():
    """RxNorm's ingredients and brands by name, and the brands of each one ingredient."""
    rows = _rxnorm_rows()

    def ingredients(code):
        parents = rows[code]["parents"].split() if code in rows else []
        return {each for parent in parents for each in ingredients(parent)} if parents else {code}

    named, brands = defaultdict(set), defaultdict(set)
    for code, each in rows.items():
        if each["tty"] in ("IN", "PIN", "BN"):
            # Some ingredients bear their chemical names, as "iron atom" does.
            named[norm_tokens(each["name"].removesuffix(" atom"))].add(code)
        if each["tty"] == "BN" and len(parts := ingredients(code)) == 1:
            brands[parts.pop()].add(code)
    return named, brands


@cache
def _substances():
    return {each.code: each for each in read_release("unii").concepts}


def equal_codes(coding):
    """A substance is right by any of its names, and an ingredient for a labelled brand."""
    if coding["system"] not in (RXNORM, UNII):
        return ((coding["system"], coding["code"]),)
    named, brands = _rxnorm()
    codes = {coding["code"]}
    if coding["system"] == UNII:
        names = names_of(_substances()[coding["code"]])
        codes = {code for name in names for code in named.get(name, ())}
    codes |= {brand for code in codes for brand in brands.get(code, ())}
    return ((coding["system"], coding["code"]), *((RXNORM, code) for code in sorted(codes)))


@cache
def _smoking_status():
    return NamedCodes(Lexicon(Catalog(default_home()))).test("Tobacco smoking status")["coding"][0]


def claim_of(fact):
    """Its spans are those of the names, without a dose or a result."""
    kind, coding = fact.decision.resource_type, fact.coding
    mentions = (fact.mention, *fact.other_mentions)
    if fact.mention.kind is Kind.SMOKING:
        coding = _smoking_status()  # the concept is its value
    return Claim(
        kind,
        context_of(kind, fact.decision.status),
        tuple(each.sentence.source.original(*each.name_span) for each in mentions),
        equal_codes(coding) if coding else (),
        confidence=fact.confidence,
        needs_review=bool(fact.doubts),
    )


def paired(note, facts):
    """Each pair, with the fact that was found."""
    found = [claim_of(fact) for fact in facts]
    fact_of = {id(claim): fact for claim, fact in zip(found, facts, strict=True)}
    pairs = pairs_of(gold_of(note), found, is_same_span)
    return [(pair, fact_of.get(id(pair.found))) for pair in pairs]


def _counts(pairs):
    counts = Counter()
    for pair, _ in pairs:
        unmarked = bool(pair.found and not pair.found.needs_review)
        counts.update(
            {
                "gold": bool(pair.gold),
                "found": bool(pair.found),
                "matched": bool(pair.gold and pair.found),
                "in context": pair.context_right,
                "right": pair.right,
                "unmarked": unmarked,
                "unmarked right": unmarked and pair.context_right,
            }
        )
    return counts


_SHARES = {
    "found": ("matched", "gold"),
    "precision": ("matched", "found"),
    "right context": ("in context", "matched"),
    "not marked": ("unmarked", "found"),
    "right if not marked": ("unmarked right", "unmarked"),
    "right code too": ("right", "found"),
}


def run(setting):
    groups, every = defaultdict(list), []
    for note in notes_of(setting):
        pairs = paired(note, setting.coder.extract(note["text"]).facts)
        every += [(pair, fact) for pair, fact in pairs if fact]
        for group in ("all", "public" if "corpus" in note else "model-written", note["kind"]):
            groups[group].append(_counts(pairs))
        for pair, fact in pairs:
            if not pair.context_right:
                setting.error(_described(pair, fact, note["text"]))
    row("notes", "facts", *_SHARES)
    for group, counts in groups.items():
        total = sum(counts, Counter())
        shares = (f"{total[part] / max(total[whole], 1):.3f}" for part, whole in _SHARES.values())
        row(f"{group} ({len(counts)})", total["gold"], *shares)
    row("intervals", "", *(share(groups["all"], *each) for each in _SHARES.values()))
    for name, points in (
        ("reading", [(fact.reading_confidence, pair.context_right) for pair, fact in every]),
        ("reading and code", [(fact.confidence, pair.right) for pair, fact in every]),
    ):
        row(f"calibration error, {name}", f"{calibration_error(calibration(points)):.3f}")


def _described(pair, fact, text):
    start, end = (pair.found or pair.gold).spans[0]
    sides = (f"{c.resource_type[:11]} {c.context}" if c else "-" for c in (pair.found, pair.gold))
    sure = f"{fact.reading_confidence:.2f}{'R' * bool(fact.doubts)}" if fact else ""
    around = f"{text[max(0, start - 50) : start]}[[{text[start:end]}]]{text[end : end + 30]}"
    return f"{' / '.join(sides)} {sure} :: {around}"


def run_negex(setting):
    """Each sentence is a note. Its mention is found if a Condition's name overlaps it."""
    sentences = defaultdict(dict)
    for record in records("negex", setting.tuning):
        # The kit writes each mention in capitals, and repeats some rows.
        sentences[record["text"].lower()] |= {
            tuple(each["spans"][0]): each["negation"]
            for each in record["mentions"]
            if each["spans"]
        }
    counts = defaultdict(Counter)
    for text, mentions in sentences.items():
        claims = [claim_of(fact) for fact in setting.coder.extract(text).facts]
        for (start, end), label in mentions.items():
            over = [c for c in claims if any(overlaps((start, end), span) for span in c.spans)]
            affirmed = [c for c in over if c.context != "negated"]
            present = [c for c in affirmed if c.kind == "problem" and c.context != "uncertain"]
            counts[label].update(all=1, affirmed=bool(affirmed), present=bool(present))
            counts[label]["unmarked"] += any(not each.needs_review for each in present)
            if bool(present if label == "negated" else not affirmed):
                setting.error(label, f"{text[:start]}[[{text[start:end]}]]{text[end:]}")
    row("mentions", "number", "as an affirmed fact", "as a present problem", "and not marked")
    for label, count in counts.items():
        shares = (count[name] / count["all"] for name in ("affirmed", "present", "unmarked"))
        row(label, count["all"], *(f"{each:.3f}" for each in shares))


_LAYOUTS = {
    "wrapped at 50": lambda note: wrapped(note, 50).text,
    "wrapped at 72": lambda note: wrapped(note, 72).text,
    "escaped": lambda note: note.text.replace("\n", "\\n"),
    "flattened": lambda note: flattened(note).text,
    "in capitals": lambda note: note.text.upper(),
}


def run_layouts(setting):
    """Two facts are the same if their type, status, person and code are, or with no code, name."""

    def facts(text):
        return Counter(
            (
                fact.decision.resource_type,
                fact.decision.status,
                fact.mention.context.person,
                fact.coding["code"] if fact.coding else fact.mention.name.lower(),
            )
            for fact in setting.coder.extract(text).facts
        )

    notes = [MarkedNote(each["id"], "", each["text"], ()) for each in notes_of(setting)]
    plain = [facts(note.text) for note in notes]
    row("layout", "the same facts", "new facts")
    for name, changed in _LAYOUTS.items():
        kept = new = 0
        for note, before in zip(notes, plain, strict=True):
            after = facts(changed(note))
            kept, new = kept + (before & after).total(), new + (after - before).total()
            if before != after:
                setting.error(name, list(before - after), list(after - before))
        total = sum(each.total() for each in plain)
        row(name, f"{kept / total:.3f}", f"{new / total:.3f}")


def run_wordings(setting):
    """Short texts of the kinds that do most harm. They are test data, so no error is shown."""
    cases = cases_in(corpus.CORPUS / "test/wordings.txt")
    faults = [faults_in(case, setting.coder) for case in cases]
    right = sum(not (missed or false) for missed, false in faults)
    unmarked = sum(any(not is_marked for *_, is_marked in false) for _, false in faults)
    row("texts", "all right", "with a false fact that is not marked")
    row(len(cases), right, unmarked)
