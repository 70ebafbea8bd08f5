"""What a home holds, item by item: stores, FHIR resources and synonyms."""

from collections.abc import Iterator
from typing import NamedTuple

from notecoder.common.errors import NotecoderError
from notecoder.common.files import remove_whole, size_of, visible_folders
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.store import ID_LENGTH, Store
from notecoder.terminologies.stores.systems import label, store_name


class Item(NamedTuple):
    name: str
    id: str
    version: str | None
    #: Active concepts, resources or synonyms.
    entries: int
    source: str
    licence: str
    size: int
    partial: bool | None = None
    in_use: bool = True


def items(catalog: Catalog) -> Iterator[Item]:
    for name in catalog.names():
        for place, store in enumerate(catalog.versions(name)):
            release, size = store.release, size_of(store.folder) if store.folder else 0
            about = (release.source, release.licence, size, release.partial, not place)
            yield Item(
                label(release.system), store.id, release.version, store.manifest.active, *about
            )
    for library in catalog.libraries:
        folder, source, licence = (library.about[key] for key in ("folder", "source", "licence"))
        name = library.entries[0].url if len(library.entries) == 1 else "FHIR resources"
        version, count = library.about["version"], len(library.entries)
        yield Item(name, folder.name[:ID_LENGTH], version, count, source, licence, size_of(folder))
    for each in catalog.synonyms:
        size = (catalog.synonyms_folder / f"{each.id}.json").stat().st_size
        name = f"{label(each.system)} synonyms"
        yield Item(name, each.id[:ID_LENGTH], None, len(each.entries), each.source, "", size)


def version_named(catalog: Catalog, system: str, version: str) -> Store:
    stores = list(catalog.versions(store_name(catalog.registry.system_named(system))))
    if not stores:
        raise NotecoderError(f"There is no store of {system}. notecoder terms list shows them.")

    def spellings(store: Store) -> tuple[str, ...]:
        own = store.release.version or ""
        return store.id, own, own.rpartition("/")[2]

    found = [store for store in stores if version in spellings(store)]
    if len(found) != 1:
        choices = ", ".join(
            f"{each.id} ({each.release.version or 'no version'})" for each in found or stores
        )
        raise NotecoderError(
            f"'{version}' names {len(found)} stores of {system}. Give an id: {choices}."
        )
    return found[0]


def remove(catalog: Catalog, item_id: str) -> None:
    """Nothing is opened, so that a damaged import can be removed too."""
    stores = [
        folder for name in catalog.installed.names() for folder in catalog.installed.folders(name)
    ]
    others = [*visible_folders(catalog.resources_folder), *catalog.synonyms_folder.glob("*.json")]
    found = [path for path in (*stores, *others) if item_id in (path.name[:ID_LENGTH], path.stem)]
    if len(found) != 1:
        raise NotecoderError(
            f"No import has the id '{item_id}'. notecoder terms list shows the ids."
        )
    if found[0] in stores:
        catalog.installed.remove(found[0])
    elif found[0].is_dir():
        remove_whole(found[0])
    else:
        found[0].unlink()
