"""Checks Codings against their code systems, and against a value set."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from notecoder.common.json import Json
from notecoder.terminologies.stores import code_forms as forms
from notecoder.terminologies.stores import ucum
from notecoder.terminologies.stores.concepts import Concept
from notecoder.terminologies.stores.registry import Registry, version_fits, version_key
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import UCUM, is_absolute, known_system, system_with_more
from notecoder.terminologies.validation.absence import explain_absence
from notecoder.terminologies.validation.displays import display_finding
from notecoder.terminologies.validation.findings import (
    ERROR,
    INFORMATION,
    WARNING,
    Checked,
    Coding,
    Verdict,
)
from notecoder.terminologies.validation.status import check_status
from notecoder.terminologies.value_sets.expansion import Expansion, Versions, expand
from notecoder.terminologies.value_sets.hierarchy import described
from notecoder.terminologies.value_sets.members import Members


@dataclass(frozen=True, slots=True)
class Rules:
    value_set: Json = None
    versions: Versions = field(default_factory=Versions)
    languages: Sequence[str] = ()
    active_only: bool = False
    #: Outside FHIR, a code may lack its dot or be in lower case.
    any_spelling: bool = False


class Checker:
    def __init__(self, registry: Registry, rules: Rules) -> None:
        self.registry = registry
        self.rules = rules
        self.expansion = cache(self._expand)
        self.store_for = cache(self._find_store)
        self._folded_codes = cache(_folded_codes)

    def check(self, coding: Coding) -> Checked:
        checked = Checked(coding)
        self._check_system(checked)
        if checked.store is not None:
            self._check_code(checked, checked.store)
        if checked.store is not None and checked.concept is not None:
            check_status(checked, checked.store, checked.concept)
            release, languages = checked.store.release, self.rules.languages
            # UCUM has no list of displays.
            if coding.display and coding.system != UCUM and not self._is_listed_display(checked):
                finding = display_finding(coding.display, checked.concept, release, languages)
                checked.findings += [finding] if finding else []
        if self.rules.value_set is not None:
            self._check_membership(checked)
        return checked

    def parts(self, system: str | None, version: str | None) -> list[Members]:
        if self.rules.value_set is None or system is None:
            return []
        return self.expansion(system, version).parts

    def _expand(self, system: str | None, version: str | None) -> Expansion:
        versions = self.rules.versions
        if system and version and self.registry.code_system(system, version) is not None:
            versions = replace(versions, asked={system: version})
        return expand(self.registry, self.rules.value_set, versions, system)

    def _find_store(self, system: str, version: str | None) -> Store | None:
        versions = self.rules.versions
        wanted = version or versions.forced.get(system) or versions.default.get(system)
        store = self.registry.code_system(system, wanted)
        return self.registry.code_system(system) if store is None and versions.substitute else store

    def _check_system(self, checked: Checked) -> None:
        system, _, _, version = checked.coding
        if not system:
            checked.add(
                Verdict.WRONG_SYSTEM, WARNING, "A code with no system has no meaning.", None
            )
            return
        if not (parts := self.parts(system, version)):
            checked.store = self.store_for(system, version)
        else:
            # The value set says which version counts, and may draw on several.
            best = max(parts, key=lambda part: _suitability(part, checked.coding))
            missing = best.store in self.expansion(system, version).missing
            checked.store = None if missing else best.store
            version = best.store.release.version if missing else version
        if checked.store is None:
            self._explain_system(checked, system, version)
        elif not version_fits(version, checked.store.release.version):
            self._explain_version(checked, checked.store, system, version)

    def _explain_system(self, checked: Checked, system: str, version: str | None) -> None:
        if (known := known_system(system) or system_with_more(system)) not in (None, system):
            checked.add(
                Verdict.WRONG_SYSTEM, ERROR, f"FHIR writes this system as {known}.", "system"
            )
            return
        if (self.registry.resource("ValueSet", system) or {}).get("url") == system:
            checked.add(
                Verdict.WRONG_SYSTEM, ERROR, f"{system} is a value set, not a system.", "system"
            )
            return
        if not is_absolute(system):
            checked.add(
                Verdict.WRONG_SYSTEM, ERROR, f"The system '{system}' is not a URL.", "system"
            )
        name = f"Version {version} of {system}" if version else f"The code system {system}"
        parts = self.parts(system, checked.coding.version)
        if not self.registry.code_system(system) and any(
            p.holds(checked.coding.code) for p in parts
        ):
            message = f"{name} is not loaded, but the value set lists the code."
            checked.add(Verdict.LISTED_ONLY, INFORMATION, message, "system")
        else:
            checked.add(Verdict.NOT_LOADED, ERROR, f"{name} is not loaded.", "system")

    def _explain_version(
        self, checked: Checked, store: Store, system: str, version: str | None
    ) -> None:
        if self.rules.versions.substitute:
            message = f"Checked against {described(store)}, not the version that it names."
            checked.add(Verdict.WRONG_VERSION, INFORMATION, message, "version")
            return
        if self.registry.code_system(system, version) is None:
            self._explain_system(checked, system, version)
        message = f"The value set uses version {store.release.version} of {system}, not {version}."
        pinned = system in self.expansion(system, version).pinned
        checked.add(Verdict.WRONG_VERSION, ERROR if pinned else WARNING, message, "version")

    def _check_code(self, checked: Checked, store: Store) -> None:
        code, system = checked.coding.code, store.release.system
        checked.concept = store.lookup(code)
        if checked.concept is not None:
            return
        if system == UCUM:
            _check_unit(checked, store)
        elif concept := self._respelt(store, code):
            checked.concept = concept
            allowed = self.rules.any_spelling or not store.release.case_sensitive
            message = f"FHIR writes {code} as {concept.code}."
            checked.add(
                *((Verdict.RESPELT, INFORMATION) if allowed else (Verdict.MALFORMED, ERROR)),
                message,
            )
        else:
            spelt = forms.usual_spelling(system, code) if self.rules.any_spelling else code
            explain_absence(checked, store, spelt)

    def _respelt(self, store: Store, code: str) -> Concept | None:
        if not store.release.case_sensitive:
            return store.lookup(self._folded_codes(store).get(code.casefold(), code))
        return store.lookup(forms.usual_spelling(store.release.system, code))

    def _is_listed_display(self, checked: Checked) -> bool:
        """A value set may give a code a display of its own."""
        system, code, display, version = checked.coding
        listed = (part.listed.get(code, {}) for part in self.parts(system, version))
        return any(each.get("display") == display for each in listed)

    def _check_membership(self, checked: Checked) -> None:
        system, code, _, version = checked.coding
        code = checked.concept.code if checked.concept else code
        parts = self.parts(system, version)
        answers = [part.holds(code) for part in parts if checked.store in (None, part.store)]
        sound = not checked.has(Verdict.MALFORMED, Verdict.DAMAGED) or checked.concept
        checked.member = True if True in answers else None if None in answers and sound else False
        if checked.member is None and system == UCUM:
            checked.member = True if _takes_any_unit(parts) else None
        if checked.concept and not checked.concept.active:
            self._bar_inactive(checked, code)
        name = self.rules.value_set.get("url", "given")
        if checked.member is False:
            checked.add(Verdict.OUTSIDE, ERROR, f"{code} is not in the value set {name}.")
        elif checked.member is None and checked.concept:
            checked.add(Verdict.UNDECIDED, WARNING, f"Whether {name} holds {code} cannot be told.")

    def _bar_inactive(self, checked: Checked, code: str) -> None:
        expansion = self.expansion(checked.coding.system, checked.coding.version)
        by_definition = not checked.member and any(p.holds(code) for p in expansion.inactive)
        if by_definition or (checked.member and self.rules.active_only):
            checked.member = False
            checked.add(
                Verdict.INACTIVE_BARRED, ERROR, f"Only active codes are allowed, not {code}."
            )


def _takes_any_unit(parts: list[Members]) -> bool:
    return any(part.open and len(part.rows) == len(part.store) for part in parts)


def _suitability(part: Members, coding: Coding) -> tuple[bool, bool, bool, list[tuple[int, str]]]:
    concept = part.store.lookup(coding.code)
    return (
        version_fits(coding.version, part.store.release.version),
        bool(part.holds(coding.code)),
        concept is not None and coding.display in (None, concept.display),
        version_key(part.store.release.version),
    )


def _folded_codes(store: Store) -> dict[str, str]:
    return {code.casefold(): code for code in map(store.code, range(len(store)))}


def _check_unit(checked: Checked, store: Store) -> None:
    code = checked.coding.code
    if fault := ucum.fault_of(code, store):
        checked.add(Verdict.MALFORMED, ERROR, f"'{code}' is not UCUM: {fault}.")
    else:
        checked.concept = ucum.concept_of(code, store)
