"""A StructureDefinition's elements as a tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from notecoder.common.json import Json
from notecoder.profiles.definitions.r4 import BASE_URL

#: ElementDefinition's own choice elements. Each is kept under its stem, whatever its type.
_TYPED_FIELDS = ("fixed", "pattern", "minValue", "maxValue")
_BY_URL = {"discriminator": [{"type": "value", "path": "url"}], "rules": "open"}


@dataclass(eq=False)
class Element:
    #: The ElementDefinition, with `fixed` in place of `fixedCode` and so on.
    fields: dict[str, Json]
    #: Only those that the definition spells out. The others come from the element's type.
    children: dict[str, "Element"] = field(default_factory=dict)
    slices: dict[str, "Element"] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def name(self) -> str:
        return self.id.rpartition(".")[2].partition(":")[0]

    @property
    def stem(self) -> str:
        return self.name.removesuffix("[x]")

    @property
    def is_choice(self) -> bool:
        return self.name.endswith("[x]")

    @property
    def least(self) -> int:
        return int(self.fields.get("min", 0))

    @property
    def most(self) -> int | None:
        most = self.fields.get("max", "*")
        return None if most == "*" else int(most)

    @property
    def repeats(self) -> bool:
        """Whether JSON holds it in an array, as it does even if a profile allows one item."""
        return self.fields.get("base", self.fields).get("max") not in ("0", "1")

    @property
    def types(self) -> list[Json]:
        return list(self.fields.get("type", ()))

    @property
    def slicing(self) -> Json:
        by_url = self.name in ("extension", "modifierExtension")
        return self.fields.get("slicing") or (_BY_URL if by_url else {})

    def bound_to(self, *strengths: str) -> str | None:
        """The value set, if the binding has one of these strengths."""
        binding = self.fields.get("binding", {})
        return binding.get("valueSet") if binding.get("strength") in strengths else None

    @property
    def widest_value_set(self) -> str | None:
        """A binding that is not required may still name a value set that codes must be in."""
        return _extension(self.fields.get("binding", {}), "elementdefinition-maxValueSet")

    @property
    def regex(self) -> str | None:
        return next(
            filter(None, (_extension(each, "regex") for each in (self.fields, *self.types))), None
        )

    @property
    def aggregations(self) -> set[str]:
        return {mode for kind in self.types for mode in kind.get("aggregation", ())}

    def key_for(self, type_name: str) -> str:
        return self.stem + type_name[0].upper() + type_name[1:] if self.is_choice else self.name

    def changed(self, **fields: Json) -> "Element":
        return replace(self, fields=self.fields | fields)

    def within(self, other: "Element") -> "Element":
        """With the other's cardinality too, and its slices if this has none."""
        most = min((each.most for each in (self, other) if each.most is not None), default="*")
        limited = self.changed(
            min=max(self.least, other.least), max=str(most), slicing=self.slicing or other.slicing
        )
        return replace(limited, slices=self.slices or other.slices)

    def copied(self, new_id: str) -> "Element":
        """A copy that shares no element with this one."""
        return Element(
            self.fields | {"id": new_id},
            {name: each.copied(f"{new_id}.{name}") for name, each in self.children.items()},
            {name: each.copied(slice_id(new_id, name)) for name, each in self.slices.items()},
        )


class Step(NamedTuple):
    name: str
    #: A slice's name, then those of its reslices.
    slices: tuple[str, ...]


def _extension(holder: Json, name: str) -> str | None:
    named = (each for each in holder.get("extension", ()) if each.get("url") == BASE_URL + name)
    values = (value for each in named for key, value in each.items() if key.startswith("value"))
    return next((each for each in values if isinstance(each, str)), None)


def slice_id(sliced_id: str, name: str) -> str:
    return f"{sliced_id}{'/' if ':' in sliced_id.rpartition('.')[2] else ':'}{name}"


def fields_of(definition: Json) -> dict[str, Json]:
    return dict(zip(map(_stem_of, definition), definition.values(), strict=True))


@cache
def _stem_of(key: str) -> str:
    return next((stem for stem in _TYPED_FIELDS if key.startswith(stem)), key)


def merged(base: dict[str, Json], over: dict[str, Json]) -> dict[str, Json]:
    """Invariants add up. All else is replaced."""
    rules = {rule["key"]: rule for each in (base, over) for rule in each.get("constraint", ())}
    binding = {**base.get("binding", {}), **over.get("binding", {})}
    return (
        base
        | over
        | {"constraint": list(rules.values())}
        | ({"binding": binding} if binding else {})
    )


def with_steps(definitions: Sequence[Json]) -> Iterator[tuple[list[Step], Json]]:
    """Each ElementDefinition with the way to it from the root: by its id, or else by its order."""
    before: list[Step] = []
    for definition in definitions:
        names = definition.get("path", "").split(".")
        parts = [part.partition(":") for part in definition.get("id", "").split(".")]
        if "path" not in definition or (len(parts) == len(names) and parts[0][0] == names[0]):
            steps = [Step(name, tuple(filter(None, cut.split("/")))) for name, _, cut in parts]
        else:
            steps = [Step(name, ()) for name in names]
            for at, earlier in enumerate(before[: len(names) - 1]):
                if earlier.name != names[at]:
                    break
                steps[at] = earlier
        if "sliceName" in definition and len(steps) > 1:
            steps[-1] = Step(steps[-1].name, tuple(definition["sliceName"].split("/")))
        before = steps
        yield steps[1:], definition


def from_snapshot(definitions: Sequence[Json]) -> Element:
    root = Element(fields_of(definitions[0]) | {"id": definitions[0]["path"]})
    for steps, definition in with_steps(definitions[1:]):
        element = root
        for step in steps:
            if step.name not in element.children:
                # Some snapshots give a slice without the element that it slices.
                bare = {k: v for k, v in fields_of(definition).items() if k in ("path", "base")}
                types = [{"code": kind["code"]} for kind in definition.get("type", ())]
                element.children[step.name] = Element(
                    bare | {"type": types, "id": f"{element.id}.{step.name}"}
                )
            element = element.children[step.name]
            for name in step.slices:
                element = element.slices.setdefault(
                    name, Element({"id": slice_id(element.id, name)})
                )
        element.fields = fields_of(definition) | {"id": element.id}
    return root
