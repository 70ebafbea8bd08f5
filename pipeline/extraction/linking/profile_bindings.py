"""The value sets that the user's profiles bind each resource type's concept to."""

from collections.abc import Callable
from functools import cache, partial

from notecoder.extraction.linking.by_kind import in_place_of
from notecoder.extraction.linking.candidates import Candidates
from notecoder.profiles.definitions.structures import Structure
from notecoder.profiles.grammar.discriminators import Step, elements_at
from notecoder.profiles.selection import Selection
from notecoder.terminologies.value_sets.members import mask_in
from notecoder.terminologies.value_sets.value_set import ValueSet

#: Links one mention, within the part of each value set that it is given.
Link = Callable[[Callable[[ValueSet], ValueSet]], Candidates]


class ProfileBindings:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._urls = cache(self._value_sets)
        self._within = cache(self._narrowed)

    def candidates(self, resource_type: str, path: str, link: Link) -> Candidates:
        """A required binding is a limit. An extensible one holds where it has a code as good."""
        free = link(lambda value_set: value_set)
        if urls := self._urls(resource_type, path, "required"):
            return in_place_of(free, link(partial(self._within, urls)))
        urls = self._urls(resource_type, path, "required", "extensible")
        if urls and free.ranked and not self._has_first(urls, free):
            bound = link(partial(self._within, urls))
            if bound.ranked and bound.ranked[0].prior >= free.ranked[0].prior:
                return bound
        return free

    def required(self, resource_type: str, path: str, value_set: ValueSet) -> ValueSet:
        urls = self._urls(resource_type, path, "required")
        return self._within(urls, value_set) if urls else value_set

    def _has_first(self, urls: tuple[str, ...], candidates: Candidates) -> bool:
        members = self._within(urls, candidates.value_set).members
        return bool(members[candidates.ranked[0].match.row])

    def _value_sets(self, resource_type: str, path: str, *strengths: str) -> tuple[str, ...]:
        """One for each profile of the type. None at all if one of them allows any code."""
        profiles = self._selection.profiles_for(resource_type)
        urls = [self._bound_in(profile, path, strengths) for profile in profiles]
        return tuple(filter(None, urls)) if all(urls) else ()

    def _bound_in(self, profile: Structure, path: str, strengths: tuple[str, ...]) -> str | None:
        definitions, (first, *rest) = self._selection.definitions, path.split(".")
        steps = [Step(name) for name in rest]
        concepts = elements_at(definitions, profile.root.children[first], steps)
        codings = [each for c in concepts for each in elements_at(definitions, c, [Step("coding")])]
        slices = [part for each in (*concepts, *codings) for part in each.slices.values()]
        required = [part for part in slices if part.least or part.is_choice]
        urls = filter(
            None, (each.bound_to(*strengths) for each in (*required, *codings, *concepts))
        )
        return next(filter(definitions.value_sets.is_loaded, urls), None)

    def _narrowed(self, urls: tuple[str, ...], value_set: ValueSet) -> ValueSet:
        store, every = value_set.store, []
        for url in urls:
            parts = self._selection.definitions.value_sets.members(url, store.release.system)
            if parts is None:
                return value_set
            every += parts
        return value_set.within(mask_in(store, every))
