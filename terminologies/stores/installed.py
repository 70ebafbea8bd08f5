"""The imported stores of a home folder. Versions stand side by side, and one is in use."""

from pathlib import Path

from notecoder.common.files import build_once, remove_whole, visible_folders, write_whole
from notecoder.terminologies.stores.store import Store


class InstalledReleases:
    def __init__(self, home: Path) -> None:
        self._folder = home / "terminologies"

    def names(self) -> list[str]:
        return [folder.name for folder in visible_folders(self._folder)]

    def folders(self, name: str) -> list[Path]:
        return visible_folders(self._folder / name)

    def current(self, name: str) -> Path | None:
        pointer = self._folder / name / "current"
        if not pointer.is_file():
            return None
        return pointer.parent / pointer.read_text(encoding="utf-8").strip()

    def add(self, store: Store) -> Path:
        return build_once(self._folder / store.release.name / store.manifest.digest, store.save)

    def use(self, name: str, digest: str | None) -> None:
        """With no digest, go back to the shipped content."""
        pointer = self._folder / name / "current"
        if digest:
            write_whole(pointer, digest)
        else:
            pointer.unlink(missing_ok=True)

    def remove(self, folder: Path) -> None:
        if self.current(folder.parent.name) == folder:
            self.use(folder.parent.name, None)
        remove_whole(folder)
