"""Random walks through a grammar."""

import random
import re
import string
from decimal import Decimal
from functools import cache

from notecoder.common.errors import NotecoderError
from notecoder.profiles.export.regexes import Either, Letters, parsed
from notecoder.profiles.grammar.accept import accepts
from notecoder.profiles.grammar.compiler import CODES_OF
from notecoder.profiles.grammar.nodes import (
    Array,
    Choice,
    Fixed,
    Grammar,
    Mixed,
    Object,
    Pattern,
    Slot,
)
from notecoder.profiles.grammar.primitives import primitive
from notecoder.terminologies.stores.concepts import coding_of
from notecoder.terminologies.tries.token_trie import NO_VALUE, ROOT
from notecoder.terminologies.value_sets.members import Members

_PLAIN = frozenset(string.ascii_letters + string.digits)
#: A grammar cannot say that XHTML is well-formed, or that a URL names something.
_XHTML = '<div xmlns="http://www.w3.org/1999/xhtml">{}</div>'
_URL = "http://example.org/{}"
_DEEPEST = 4


class _Bytes:
    digest = "bytes"

    def encode_term(self, term):
        return list(term.encode())


class Walker:
    """Takes each optional element at a chance that falls with depth, and codes from their tries."""

    def __init__(self, value_sets, catalog, seed=0):
        self._random = random.Random(seed)
        self._value_sets, self._catalog = value_sets, catalog
        self._constraint = cache(self._constraint_of)

    def walk(self, grammar, node=None, depth=0):
        node = node or grammar.start
        if isinstance(node, Slot) and (coding := self._coding(node.vocabulary)):
            coding = coding["code"] if node.vocabulary.startswith(CODES_OF) else coding
            return (
                coding
                if accepts(grammar, coding, node)
                else self.walk(grammar, node.otherwise, depth)
            )
        match node := grammar.resolve(node):
            case Fixed():
                return node.value
            case Pattern():
                return self._text(node)
            case Choice():
                return self.walk(grammar, self._random.choice(node.options), depth)
            case Array():
                return self._items(grammar, Mixed((node,), node.min_items, node.max_items), depth)
            case Mixed():
                return self._items(grammar, node, depth)
            case Object():
                return self._object(grammar, node, depth)

    def _takes(self, depth):
        return depth < _DEEPEST and self._random.random() < 0.5 / (depth + 1)

    def _items(self, grammar, node, depth):
        chosen = [at for at, part in enumerate(node.parts) for _ in range(part.min_items)]
        while len(chosen) < node.min_items or self._takes(depth):
            free = [at for at, part in enumerate(node.parts) if chosen.count(at) != part.max_items]
            if not free or len(chosen) == node.max_items:
                break
            chosen.append(self._random.choice(free))
        self._random.shuffle(chosen)
        order = sorted(chosen) if node.ordered else chosen
        return [self.walk(grammar, node.parts[at].item, depth) for at in order]

    def _object(self, grammar, node, depth):
        taken = [
            each
            for each in node.members
            if each.required or self._takes(depth + 2 * ("xtension" in each.name))
        ]
        # Extensions hold extensions, so an object must not depend on one to have some content.
        plain = [each for each in node.members if each.name != "id" and "xtension" not in each.name]
        if not any(each in plain for each in taken):
            taken += self._random.sample(plain, min(1, len(plain)))
        # A grammar takes any display, and only the code's own is right.
        is_coding = node.member_with("code") and node.member_with("system")
        taken = [
            each for each in taken if each.required or not (is_coding and each.name == "display")
        ] or plain[:1]
        value = {}
        for member in (each for each in node.members if each in taken):
            forms = [
                f for f in member.forms() if not f[-1].startswith("_") or self._takes(depth + 3)
            ]
            for key in self._random.choice(forms or list(member.forms())):
                value[key] = self.walk(grammar, member.keys[key], depth + 1)
                # A list of primitives and that of their extensions go item by item.
                if isinstance(value[key], list) and key.startswith("_"):
                    value[key] = value[key][:1] * len(value[key[1:]])
        return value

    def _text(self, pattern):
        text = self._spelt(parsed(pattern.regex))
        if pattern.kind == "number":
            return int(text) if pattern.bounds else Decimal(text)
        if pattern.regex == primitive("xhtml").regex:
            return _XHTML.format(self._random.random())
        text = (
            _URL.format(self._random.getrandbits(64))
            if pattern.regex == primitive("uri").regex
            else text
        )
        return text if accepts(Grammar(pattern), text) else self._text(pattern)

    def _spelt(self, tree):
        text = ""
        for step in tree:
            if isinstance(step, Letters):
                text += self._random.choice(
                    sorted(step.ascii & _PLAIN or step.ascii & {" "} or step.ascii)
                )
            elif isinstance(step, Either):
                text += self._spelt(self._random.choice(step.options))
            else:
                most = step.least + 3 if step.most is None else min(step.most, step.least + 6)
                text += "".join(
                    self._spelt(step.item) for _ in range(self._random.randint(step.least, most))
                )
        return text

    def _constraint_of(self, url):
        parts = [each for each in self._value_sets.members(url) or () if len(each.rows)]
        if url.startswith(CODES_OF):
            store = self._catalog.registry.code_system(url.removeprefix(CODES_OF))
            parts = [Members(store, store.order)] if store else []
        try:
            constraint = self._catalog.constraint(parts)
            return constraint, constraint.code_trie(_Bytes())
        except NotecoderError:
            return None, None

    def _coding(self, url):
        constraint, trie = self._constraint(url)
        node = ROOT
        while trie is not None:
            tokens = trie.next_tokens(node).tolist()
            if trie.value[node] != NO_VALUE and (not tokens or self._random.random() < 0.5):
                coding = coding_of(*constraint.concept(int(trie.value[node])))
                return {key: coding[key] for key in ("system", "code")}
            node = trie.child(node, self._random.choice(tokens))
        return None


def walks_of(guide, count, profiles=None):
    walker, walks = Walker(guide.definitions.value_sets, guide.catalog), []
    for profile in profiles or guide.profiles():
        for _ in range(count):
            walks.append(walker.walk(guide.grammar(profile, contained=False)))
            walks[-1]["meta"] = {"profile": [profile.url]}
    return walks


#: HL7's errors that are not of structure, slices or required bindings, by its name for them or
#: by its words. Any other error in a walk is a fault of the grammar.
_BEYOND_A_GRAMMAR = {
    "an invariant": r"^Rule ",
    "a rule that R4 gives in prose": (
        r"^(BUNDLE|Validation_BUNDLE|Bundle|SD|SM|CODESYSTEM|VALUESET|CONCEPTMAP|Questionnaire|MEASURE|Measure)_"
        r"|^DUPLICATE_ID|_ATT_SIZE_|_CANONICAL_TYPE|^Reference_REF_Format2|is a supplement"
    ),
    "a slice that is told by a reference's target": r"entry:\w+: minimum required",
    "an extension or a URL that HL7's does not have": r"_EXT_Unknown|_URL_Resolve|^SLICING_CANNOT",
    "a code that HL7's does not have": r"Unknown Code '",
    "false: a fraction of a second in a time": r"_DT_Time_Valid",
    "false: a short OID": r"OIDs must be valid \([\d.]+\)",
    "false: an expression's language": r"bcp13",
    "false: a CodeSystem that R4 itself binds to": r"_ValueSet_NotFound_CS",
    "false: a name that starts like a choice": r"MatchMultiple.*ResearchElementDefinition",
    "false: a slice by binding, where another Coding has no code": r"category:us-core: minimum",
    "HL7's crashed": r"^crash",
}


def beyond_a_grammar(error):
    text = f"{error.kind} {error.text}"
    return next((name for name, marks in _BEYOND_A_GRAMMAR.items() if re.search(marks, text)), None)
