"""What each reader is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass

from notecoder.common.archives import File
from notecoder.terminologies.stores.concepts import Content
from notecoder.terminologies.stores.library import Resources
from notecoder.terminologies.stores.synonyms import Synonyms

Read = Content | Resources | Synonyms


@dataclass(frozen=True, slots=True)
class Job:
    files: list[File]
    #: The names of the paths that the user gave.
    source: str
    #: Gets what was left out by design.
    note: Callable[[str], None]
    #: Gets what was left out because it is faulty.
    warn: Callable[[str], None]
    #: Whether a publisher's list of a system's codes is loaded.
    is_published: Callable[[str], bool]
    #: For a site's table with no column that says.
    system: str | None = None
    #: The SNOMED CT language reference set that displays come from.
    dialect: str | None = None
    #: The URL of the value set that a site's table is.
    value_set: str | None = None

    def named(self, *names: str) -> list[File]:
        return [file for file in self.files if file.name in names]
