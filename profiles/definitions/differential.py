"""Lays a differential over its base."""

import re
from collections.abc import Callable, Mapping, Sequence

from notecoder.common.json import Json
from notecoder.profiles.definitions.elements import Element, fields_of, merged, slice_id, with_steps

#: Gives all the children of an element, those of its type too.
ChildrenOf = Callable[[Element], Mapping[str, Element]]
_QUANTITIES = ("Quantity", "Age", "Count", "Distance", "Duration")


class DifferentialError(ValueError):
    pass


def derive(base: Element, definitions: Sequence[Json], children_of: ChildrenOf) -> Element:
    root = base.copied(base.id)
    for steps, definition in with_steps(definitions):
        element = root
        _check_place(root, definition)
        for step in steps:
            element = _child(element, step.name, bool(step.slices), children_of)
            for name in step.slices:
                element = _slice(element, name)
        fields = fields_of(definition) | {"id": element.id, "path": element.fields.get("path")}
        _check_narrows(element, Element(element.fields | fields))
        _check_values(Element(element.fields | fields), definition)
        element.fields = merged(element.fields, fields | _kept_targets(element, fields))
    return root


def _child(parent: Element, name: str, sliced: bool, children_of: ChildrenOf) -> Element:
    known = parent.children if name in parent.children else children_of(parent)
    typed = [
        (child.name, kind)
        for child in known.values()
        for kind in (child.types if child.is_choice else ())
        if child.key_for(kind["code"]) == name
    ]
    own_name = typed[0][0] if typed else f"{name}[x]" if f"{name}[x]" in known else name
    if own_name not in known:
        raise DifferentialError(f"{parent.id} has no element {name}")
    if own_name not in parent.children:
        parent.children[own_name] = known[own_name].copied(f"{parent.id}.{own_name}")
    child = parent.children[own_name]
    if not typed or sliced:
        return child
    # To name `valueQuantity` in place of `value[x]` allows only the types that are so named.
    child.fields = child.fields | {"slicing": {"rules": "closed"} | child.slicing}
    return _slice(child, name)


def _slice(element: Element, name: str) -> Element:
    if name not in element.slices:
        new = Element(element.fields, element.children).copied(slice_id(element.id, name))
        new.fields = {key: value for key, value in new.fields.items() if key != "slicing"}
        named = [kind for kind in element.types if element.key_for(kind["code"]) == name]
        new.fields |= {"min": 0} | ({"type": named} if named and element.is_choice else {})
        element.slices[name] = new
    return element.slices[name]


def _kept_targets(element: Element, fields: dict[str, Json]) -> dict[str, Json]:
    """A type that is named again keeps the profiles and targets that its base gave it."""
    before = {kind["code"]: kind for kind in element.types}
    kinds = [before.get(kind["code"], {}) | kind for kind in fields.get("type", ())]
    return {"type": kinds} if kinds else {}


def _check_narrows(base: Element, new: Element) -> None:
    if not re.fullmatch(r"\*|[0-9]{1,9}", new.fields.get("max", "*")):
        raise DifferentialError(f"{base.id}: its max must be a number or *")
    known = {kind["code"] for kind in base.types}
    is_open = (
        not known or known & {"Resource", "DomainResource"} or any(":" in each for each in known)
    )
    for kind in (kind["code"] for kind in new.types if not is_open):
        if kind not in known and not ("Quantity" in known and kind in _QUANTITIES):
            raise DifferentialError(f"{base.id}: its base has no type {kind}")
    wider = base.most is not None and (new.most is None or new.most > base.most)
    if new.least < base.least or wider or (new.most is not None and new.least > new.most):
        limits = (f"{each.least}..{each.fields.get('max')}" for each in (new, base))
        raise DifferentialError("{}: {} does not narrow {}".format(base.id, *limits))


def _check_place(root: Element, definition: Json) -> None:
    path = definition.get("path") or definition["id"]
    by_path, by_id = (
        [part.partition(":")[0].removesuffix("[x]") for part in each.split(".")]
        for each in (path, definition.get("id", path))
    )
    if by_path[0] != root.id:
        raise DifferentialError(f"{path} is no path of {root.id}")
    # An id may also be any name, which says nothing of the place.
    is_path = len(by_id) == len(by_path) and by_id[0] == root.id
    if is_path and not all(
        a.startswith(b) or b.startswith(a) for a, b in zip(by_path, by_id, strict=True)
    ):
        raise DifferentialError(f"the id {definition['id']} does not agree with the path {path}")


def _check_values(element: Element, definition: Json) -> None:
    """One primitive type may stand for another, as `fixedString` often does for a code."""
    types = {kind["code"] for kind in element.types}
    complex_types = {each for each in types if each[0].isupper()}
    complex_types |= set(_QUANTITIES) if complex_types & set(_QUANTITIES) else set()
    for key, value in definition.items() if types else ():
        named = re.fullmatch("(?:fixed|pattern)([A-Z].*)", key)
        is_complex = isinstance(value, dict)
        if named and (named[1] not in complex_types if is_complex else types <= complex_types):
            raise DifferentialError(f"{element.id}: {key} is not for its type")
