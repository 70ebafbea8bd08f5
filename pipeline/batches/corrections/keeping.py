"""Keeps ledgers in an output folder, and its Bundles in step with them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import ValidationError

from notecoder.batches.corrections.applying import reviewed_bundle
from notecoder.batches.corrections.ledger import Ledger
from notecoder.batches.corrections.lists import ListLedger
from notecoder.batches.corrections.placing import Coded, placed
from notecoder.batches.outputs.folder import OutputFolder, name_of, names_in, put
from notecoder.batches.outputs.records import Record
from notecoder.common.errors import NotecoderError

_Ledger = TypeVar("_Ledger", Ledger, ListLedger)


class Keeper:
    def __init__(self, folder: OutputFolder) -> None:
        self.folder, self.path = folder, folder.path / "review"
        self._ledgers, self._lists = self.path / "decisions", self.path / "lists"
        #: For each note with a ledger: its record on one line, then its Bundle, as coded.
        self._as_coded = self.path / "as-coded"
        #: Names the notes whose Bundle may lag behind its ledger, as after a crash.
        self._unfinished = self.path / "unfinished"

    def prepare(self) -> None:
        for each in (self._ledgers, self._lists, self._as_coded, self._unfinished):
            each.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held for a moment, so that a batch and a reviewer can work on one folder."""
        with FileLock(self.path / ".lock"):
            yield

    def names(self) -> Iterator[str]:
        return names_in(self._ledgers)

    def ledger(self, name: str) -> Ledger:
        return _read(self._ledgers / f"{name}.json", Ledger)

    def list_ledger(self, encounter: str) -> ListLedger:
        return _read(self._list_file(encounter), ListLedger)

    def save_list(self, ledger: ListLedger) -> None:
        """Hold the lock for this."""
        put(self._list_file(ledger.encounter), ledger.model_dump_json().encode(), self.path)

    def _list_file(self, encounter: str) -> Path:
        return self._lists / f"{hashlib.sha256(encounter.encode()).hexdigest()[:32]}.json"

    def as_coded(self, name: str) -> tuple[Record, Coded] | None:
        """None if the folder has no such note."""
        record, kept = self.folder.record(name), self._kept(name)
        if record and record.is_withdrawn:
            return None
        if kept and (record is None or record.coded_facts is not None):
            record, content = kept
        elif record:
            content = self.folder.bundle_file(name).read_bytes()
        else:
            return None
        return record, Coded(content, record.facts, record.date)

    def add_coded(self, record: Record, bundle: bytes, staging: Path) -> None:
        """For a note that was just coded. Earlier decisions are carried over."""
        if not self._ledgers.exists():
            self.folder.add(record, bundle, staging)
            return
        with self.locked():
            name = name_of(record.note)
            if (ledger := self.ledger(name)).events:
                self.save(name, record, Coded(bundle, record.facts, record.date), ledger, staging)
            else:
                self.folder.add(record, bundle, staging)

    def save(self, name: str, record: Record, coded: Coded, ledger: Ledger, staging: Path) -> None:
        """Hold the lock for this. Once the ledger is in place, its decisions cannot be lost."""
        self.prepare()
        mark = self._unfinished / f"{name}.json"
        mark.touch()
        original = record.model_dump_json().encode() + b"\n" + coded.content
        put(self._as_coded / f"{name}.json", original, staging)
        put(self._ledgers / f"{name}.json", ledger.model_dump_json().encode(), staging)
        items, _ = placed(coded, ledger)
        bundle = reviewed_bundle(coded, items)
        reviewed = {
            "facts": tuple(item.fact for item in items if not item.is_rejected),
            "coded_facts": record.facts,
            "bundle_bytes": len(bundle),
        }
        self.folder.add(record.model_copy(update=reviewed), bundle, staging)
        mark.unlink()

    def finish_unfinished(self) -> None:
        for name in list(names_in(self._unfinished)):
            with self.locked():
                if found := self.as_coded(name):
                    self.save(name, *found, self.ledger(name), self.path)

    def _kept(self, name: str) -> tuple[Record, bytes] | None:
        try:
            line, _, content = (self._as_coded / f"{name}.json").read_bytes().partition(b"\n")
            return Record.model_validate_json(line), content
        except (FileNotFoundError, ValidationError):
            return None


def _read(file: Path, kind: type[_Ledger]) -> _Ledger:
    try:
        ledger = kind.model_validate_json(file.read_bytes())
    except FileNotFoundError:
        return kind()
    except ValidationError:
        raise NotecoderError(f"{file}: damaged. Restore it, or delete its decisions.") from None
    if ledger.format > kind.model_fields["format"].default:
        raise NotecoderError(f"{file}: written by a later release. Upgrade Notecoder.")
    return ledger
