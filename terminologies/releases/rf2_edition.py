"""Which edition and release a set of RF2 packages makes up."""

from collections import defaultdict
from collections.abc import Callable, Set

from notecoder.common.errors import NotecoderError
from notecoder.terminologies.releases import snomed_names as ids
from notecoder.terminologies.releases.job import Job
from notecoder.terminologies.releases.rf2_files import Tables

_INTERNATIONAL = "int"


def require_one_release_of_each(tables: Tables, job: Job) -> None:
    dates: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name in tables.names("concept"):
        dates[name.namespace, name.summary].add(name.date)
    for found in dates.values():
        if len(found) > 1:
            raise NotecoderError(
                f"{job.source}: holds the SNOMED CT releases of {' and '.join(sorted(found))}. "
                "Import them one at a time."
            )


def version_of(
    tables: Tables, modules: dict[str, str], codes: Set[str], name: Callable[[str], str], job: Job
) -> str:
    """`modules` has the date of each module's last change to a concept."""
    needs: dict[str, dict[str, str]] = defaultdict(dict)
    columns = ("moduleId", "referencedComponentId", "targetEffectiveTime")
    for module, needed, date in tables.active("dependency", columns):
        needs[module][needed] = date
    if missing := sorted({needed for each in needs.values() for needed in each} - codes):
        raise NotecoderError(
            f"{job.source}: is an extension, and needs module {missing[0]}. Name it together "
            "with the edition that it extends: notecoder terms import EDITION EXTENSION"
        )
    released = {each.namespace: each.date for each in tables.names("concept")}
    base = released.pop(_INTERNATIONAL, None)
    if base and not released:
        return ids.version_uri(ids.CORE_MODULE, base)
    # The edition's module depends on the most others, but for the modules of its maps.
    candidates = [module for module in modules if " map" not in name(module).lower()]
    edition = max(candidates, key=lambda m: (len(needs[m]), modules[m]), default=ids.CORE_MODULE)
    if base and (wanted := needs[edition].get(ids.CORE_MODULE, base)) != base:
        raise NotecoderError(
            f"{job.source}: the extension is built on the International Edition of {wanted}, "
            f"not on that of {base}. Together they would be a version that was never released."
        )
    return ids.version_uri(edition, max(released.values()))
