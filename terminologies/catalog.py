"""Which store answers for each code system: the one imported last, or else the shipped one."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from notecoder.terminologies import shipped
from notecoder.terminologies.concepts import SYSTEMS, Concept, Release
from notecoder.terminologies.files import build_once, write_whole
from notecoder.terminologies.index import TermIndex
from notecoder.terminologies.store import FORMAT, Store, write_store
from notecoder.terminologies.value_set import ValueSet

_NAME_OF_SYSTEM = {system: name for name, system in SYSTEMS.items()}


class Catalog:
    def __init__(self, home: Path) -> None:
        self._imported = home / "terminologies"
        self._cache = home / "cache"
        self._stores: dict[str, Store] = {}
        self._indexes: dict[str, TermIndex] = {}

    def store(self, name: str) -> Store:
        if name not in self._stores:
            self._stores[name] = Store(self._imported_folder(name) or self._shipped_folder(name))
        return self._stores[name]

    def store_of_system(self, system: str) -> Store | None:
        return self.store(_NAME_OF_SYSTEM[system]) if system in _NAME_OF_SYSTEM else None

    def value_set(self, name: str, kinds: Sequence[str] | None = None) -> ValueSet:
        if name not in self._indexes:
            self._indexes[name] = TermIndex(self.store(name), self._cache)
        return ValueSet(self.store(name), self._indexes[name], kinds, self._cache)

    def install(self, release: Release, digest: str, concepts: Iterable[Concept]) -> Store:
        """Build a store beside the earlier ones, and switch to it only once it is whole."""
        folder = self._imported / release.name / digest
        build_once(folder, lambda into: write_store(into, release, digest, concepts))
        store = Store(folder)
        write_whole(folder.with_name("current"), digest)
        self._stores[release.name] = store
        self._indexes.pop(release.name, None)
        return store

    def _imported_folder(self, name: str) -> Path | None:
        current = self._imported / name / "current"
        if not current.is_file():
            return None
        return current.with_name(current.read_text(encoding="utf-8").strip())

    def _shipped_folder(self, name: str) -> Path:
        digest = shipped.digest(name)

        def build(folder: Path) -> None:
            release, concepts = shipped.read_release(name)
            write_store(folder, release, digest, concepts)

        return build_once(self._cache / "stores" / f"{name}-{digest}-{FORMAT}", build)
