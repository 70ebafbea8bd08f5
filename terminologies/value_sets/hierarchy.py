"""Selections by a store's hierarchy and reference sets."""

import numpy as np

from notecoder.common.columns import Numbers
from notecoder.terminologies.stores.concepts import MEMBER_OF, PARENT
from notecoder.terminologies.stores.links import IN
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import ICD10CM, LOINC, SNOMED, label
from notecoder.terminologies.value_sets.faults import InvalidSetError, UnsupportedError


def described(store: Store) -> str:
    release = store.release
    name = label(release.system)
    if release.shipped:
        return f"the shipped {name} content"
    return f"{name} {release.version.rpartition('/')[2]}" if release.version else name


def require_hierarchy(store: Store) -> None:
    """A flat code system has none. A flat copy of a deep one would give wrong answers."""
    release = store.release
    if PARENT not in store.links.kinds and release.system in (SNOMED, LOINC, ICD10CM):
        raise UnsupportedError(
            f"This needs a hierarchy, and {described(store)} has none. "
            "Import the full release: notecoder terms import PATH"
        )


def only(store: Store, code: str) -> Numbers:
    if (row := store.row(code)) is not None:
        return store.mask([row])
    fault = UnsupportedError if store.release.partial else InvalidSetError
    raise fault(f"The definition names the code {code}, which {described(store)} lacks.")


def relatives(store: Store, mask: Numbers, direction: str, *, near: bool = False) -> Numbers:
    """Descendants (`IN`) or ancestors (`OUT`). With `near`, only children or parents."""
    require_hierarchy(store)
    rows = np.flatnonzero(mask)
    found = (
        store.links.step(rows, PARENT, direction) if near else store.links.family(rows, direction)
    )
    return store.mask(found)


def members(store: Store, reference_sets: Numbers) -> Numbers:
    if MEMBER_OF not in store.links.kinds:
        raise UnsupportedError(f"This needs reference sets, and {described(store)} has none.")
    return store.mask(store.links.step(np.flatnonzero(reference_sets), MEMBER_OF, IN))
