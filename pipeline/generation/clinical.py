"""Terminologies and FHIR profiles as constraints. The rest of the engine knows nothing of them."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from notecoder.common.json import Json
from notecoder.generation.constraints.fillers import Filler
from notecoder.generation.constraints.kinds import ConstraintError, Profile
from notecoder.generation.decoding.tokenizer import Tokenizer
from notecoder.generation.decoding.vocabulary import Vocabulary
from notecoder.profiles.grammar.compiler import CODES_OF
from notecoder.profiles.grammar.nodes import Grammar, Slot, nodes_of
from notecoder.profiles.selection import Selection
from notecoder.profiles.validation.place import Place
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.concepts import coding_of
from notecoder.terminologies.stores.systems import known_system
from notecoder.terminologies.tries.constraint import Constraint as Concepts
from notecoder.terminologies.value_sets.expansion import Versions, expand, find_value_set
from notecoder.terminologies.value_sets.members import Members


class ConceptFiller(Filler):
    def __init__(
        self, name: str, concepts: Concepts, value_of: Callable[[int], Json], exact: bool = True
    ) -> None:
        """Unless `exact`, a remote model's term that names no single concept is read as null."""
        self._name, self._concepts, self._value_of, self._exact = name, concepts, value_of, exact

    def by_tokens(self, tokenizer: Tokenizer) -> Vocabulary:
        return Vocabulary(lambda: self._concepts.term_trie(tokenizer), self._value_of)

    def schema(self) -> Json:
        return {"type": "string", "description": f"A term, not a code, of {self._name}."}

    def read(self, written: Json) -> Json:
        if len(entries := self._concepts.named(written)) == 1:
            return self._value_of(entries[0])
        if self._exact:
            raise LookupError
        return None


class Content:
    def __init__(self, home: Path) -> None:
        self._home = home

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self._home)

    def concepts(self, name: str, as_coding: bool) -> ConceptFiller:
        """`name` is a code system, or else a value set."""
        if (parts := self._whole(known_system(name) or name)) is None:
            registry, versions = self.catalog.registry, Versions(substitute=True)
            parts = expand(registry, find_value_set(registry, name, versions), versions).parts
        if filler := self._filler(name, parts, as_coding):
            return filler
        raise ConstraintError(f"{name} has no active code that the stores hold.")

    def profile(
        self, profile: Profile
    ) -> tuple[Grammar, dict[str, ConceptFiller], Callable[[Json], list[str]]]:
        """Its grammar, its slots' fillers, and a validator.

        A slot whose codes are not loaded gets no filler, and keeps its plain structure.
        """
        given = profile.packages
        packages = [given] if isinstance(given, str | Path) else given
        name = str(profile.name)
        selection = Selection([*map(str, packages), name], self._home, self.catalog)
        structure = selection.only(name)
        grammar = selection.compiler.grammar(structure)
        fillers = {}
        slots = (node.vocabulary for node in nodes_of(grammar) if isinstance(node, Slot))
        for slot in dict.fromkeys(slots):
            url = slot.removeprefix(CODES_OF)
            members = selection.definitions.value_sets.members if url == slot else self._whole
            if filler := self._filler(url, members(url) or [], as_coding=url == slot):
                fillers[slot] = filler

        def faults_of(resource: Json) -> list[str]:
            selection.validator.forget()
            issues = selection.validator.against(Place.of(resource), structure)
            return [f"{each.path}: {each.finding.message}" for each in issues if each.is_error]

        return grammar, fillers, faults_of

    def _whole(self, system: str) -> list[Members] | None:
        store = self.catalog.registry.code_system(system)
        return None if store is None else [Members(store, store.order)]

    def _filler(self, name: str, parts: list[Members], as_coding: bool) -> ConceptFiller | None:
        concepts = self.catalog.constraint([part for part in parts if len(part.rows)])
        if concepts.is_empty:
            return None
        value_of: Callable[[int], Json] = (
            (lambda entry: coding_of(*concepts.concept(entry)))
            if as_coding
            else (lambda entry: concepts.concept(entry)[0].code)
        )
        return ConceptFiller(name, concepts, value_of)
