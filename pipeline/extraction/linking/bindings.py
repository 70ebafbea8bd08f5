"""The user's own value sets, as limits on what each kind of mention may be coded with."""

from collections.abc import Mapping

from notecoder.common.errors import NotecoderError
from notecoder.extraction.lexicon import Lexicon
from notecoder.extraction.mention import Kind
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.value_sets.expansion import Versions, expand, find_value_set
from notecoder.terminologies.value_sets.members import mask_in
from notecoder.terminologies.value_sets.value_set import ValueSet

#: Each is named like the lexicon's value set that it narrows.
_KINDS = {
    "problems": Kind.PROBLEM,
    "procedures": Kind.PROCEDURE,
    "tests": Kind.TEST,
    "drugs": Kind.DRUG,
    "vaccines": Kind.VACCINE,
}


def bind(urls: Mapping[str, str], lexicon: Lexicon, catalog: Catalog) -> dict[Kind, ValueSet]:
    """Mentions are still found with the whole lexicon, so one outside the set keeps its text."""
    bound = {}
    for name, url in urls.items():
        if name not in _KINDS or not url:
            raise NotecoderError(
                f"Give a value set as KIND=URL, where KIND is one of: {', '.join(_KINDS)}."
            )
        whole: ValueSet = getattr(lexicon, name)
        store = whole.store
        versions = Versions(substitute=True)
        definition = find_value_set(catalog.registry, url, versions)
        parts = expand(catalog.registry, definition, versions, store.release.system).parts
        within = whole.within(mask_in(store, parts))
        if not within.members.any():
            raise NotecoderError(
                f"The value set {url} has no active {name} of {store.release.name}."
            )
        bound[_KINDS[name]] = within
    return bound
