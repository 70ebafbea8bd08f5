"""What bindings need to know of value sets."""

from functools import cache

from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.terminologies.stores import shipped
from notecoder.terminologies.stores.registry import Registry
from notecoder.terminologies.value_sets.expansion import Versions, expand, find_value_set
from notecoder.terminologies.value_sets.members import Members, any_known

_OF_R4 = "http://hl7.org/fhir/ValueSet/"
_ANY_VERSION = Versions(substitute=True)
#: A grammar lists the codes of a required binding up to this many. More are left to its trie.
MOST_LISTED = 2_000


class ValueSets:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._definition = cache(self._find)
        self.members = cache(self._members)
        self.codings = cache(self._codings)

    def is_loaded(self, url: str) -> bool:
        return bool(self._definition(url))

    def has_filters(self, url: str) -> bool:
        return any("filter" in rule for rule in self._includes(url))

    def systems(self, url: str) -> list[str]:
        """Those that its codes are of. Empty if that is not known."""
        if parts := self.members(url):
            return list(dict.fromkeys(part.store.release.system for part in parts))
        named = [rule.get("system") for rule in self._includes(url)]
        return list(dict.fromkeys(named)) if all(named) else []

    def holds(self, url: str, system: str | None, code: str) -> bool | None:
        """None if what is loaded cannot tell. With no system, the code may be of any."""
        if (parts := self.members(url, system)) is None:
            return None
        answers = [None if _is_only_named(part, code) else part.holds(code) for part in parts]
        return any_known(answers)

    def _find(self, url: str) -> Json:
        try:
            return find_value_set(self._registry, url, _ANY_VERSION)
        except NotecoderError:
            return {}

    def _includes(self, url: str) -> Json:
        return self._definition(url).get("compose", {}).get("include", ())

    def _members(self, url: str, system: str | None = None) -> list[Members] | None:
        # HL7 has since added codes to some of R4's systems, which R4's bindings do not allow.
        if url.startswith(_OF_R4) and self is not R4_VALUE_SETS and R4_VALUE_SETS.codings(url):
            return R4_VALUE_SETS.members(url, system)
        if not (definition := self._definition(url)):
            return None
        try:
            return expand(self._registry, definition, _ANY_VERSION, system).parts
        except NotecoderError:
            return None

    def _codings(self, url: str, system: str | None = None) -> list[dict[str, str]] | None:
        """Every Coding, or None if they are too many or not all known."""
        parts = self.members(url, system)
        if not parts or any(part.open for part in parts):
            return None
        if sum(len(part.rows) + len(part.extra) for part in parts) > MOST_LISTED:
            return None
        return [
            {"system": part.store.release.system, "code": code}
            | ({"display": name} if name else {})
            for part in parts
            for code, name in part.displays()
        ] or None


def _is_only_named(part: Members, code: str) -> bool:
    """A partial store may have a code's name, and none of the properties that filters go by."""
    concept = part.store.lookup(code) if part.open and part.holds(code) is False else None
    return concept is not None and not concept.properties and code not in part.barred


#: R4's own, with the codes that they had in R4.
R4_VALUE_SETS = ValueSets(Registry([lambda: [shipped.library(shipped.R4)]]))
