"""HL7's published examples, and random changes to them."""

import copy
import random
import re
import tarfile

import simplejson

from support import hl7, parsed, shared

#: Each guide's package, and the archive that holds its examples.
GUIDES = {
    "R4": (None, "fhir/r4-examples.tar.xz"),
    "US Core 6.1": (hl7.US_CORE, hl7.US_CORE),
    "US Core 8.0": (hl7.US_CORE_8, hl7.US_CORE_8),
    "IPS": (hl7.IPS, hl7.IPS),
}


def packages_of(guide):
    return [shared(name) for name in GUIDES[guide][:1] if name]


def examples(guide):
    with tarfile.open(shared(GUIDES[guide][1])) as archive:
        return {
            file.name.rpartition("/")[2].removesuffix(".json"): parsed(
                archive.extractfile(file).read()
            )
            for file in archive
            if re.search(r"(^r4-examples|/example)/[^.][^/]*\.json$", file.name)
        }


def written(resources, folder):
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{number}.json" for number in range(len(resources))]
    for file, resource in zip(files, resources, strict=True):
        file.write_text(simplejson.dumps(resource))
    return files


def _places(value):
    """Each object with each of its keys, but for those that say what the resource is."""
    for item in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from _places(item) if not (isinstance(item, dict) and "profile" in item) else ()
    if isinstance(value, dict):
        yield from ((value, key) for key in value if key not in ("resourceType", "meta"))


def _is_date(value):
    return isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value)


_EXTENSION = {"url": "http://nowhere.invalid/extension", "valueString": "x"}
#: For each kind of change: the keys and values that it is for, and the object's new members.
#: It knows nothing of definitions, so a change may break no rule. HL7's validator says which do.
CHANGES = {
    "removed": (lambda k, v: True, lambda k, v: {}),
    "unknown element": (lambda k, v: True, lambda k, v: {k: v, "colour": "red"}),
    "other code": (
        lambda k, v: (
            k in ("status", "code", "use", "intent", "gender", "system") and isinstance(v, str)
        ),
        lambda k, v: {k: v + "x"},
    ),
    "30 February": (lambda k, v: _is_date(v), lambda k, v: {k: f"{v[:4]}-02-30{v[10:]}"}),
    "list for value": (lambda k, v: not isinstance(v, list), lambda k, v: {k: [v]}),
    "value for list": (lambda k, v: isinstance(v, list), lambda k, v: {k: v[0]}),
    "item repeated": (lambda k, v: isinstance(v, list), lambda k, v: {k: [*v, v[0]]}),
    "other JSON type": (
        lambda k, v: not isinstance(v, dict | list),
        lambda k, v: {k: 7 if isinstance(v, str) else str(v)},
    ),
    "emptied": (lambda k, v: isinstance(v, str | dict), lambda k, v: {k: type(v)()}),
    "second type": (
        lambda k, v: re.match("value(?!Boolean|Set)[A-Z]", k),
        lambda k, v: {k: v, "valueBoolean": True},
    ),
    "ends before it starts": (
        lambda k, v: k == "start" and _is_date(v),
        lambda k, v: {k: v, "end": "1900-01-01T00:00:00Z" if "T" in v else "1900-01-01"},
    ),
    "value and absent": (
        lambda k, v: k == "valueQuantity",
        lambda k, v: {k: v, "dataAbsentReason": {"text": "x"}},
    ),
    "unknown extension": (
        lambda k, v: k == "status",
        lambda k, v: {k: v, "extension": [_EXTENSION]},
    ),
}


def mutations(resource, count, seed):
    """Copies of the resource with one change each, and the kinds of change."""
    order = random.Random(seed)
    for kind in order.sample(list(CHANGES), len(CHANGES)):
        applies, members = CHANGES[kind]
        changed = copy.deepcopy(resource)
        places = [(each, key) for each, key in _places(changed) if applies(key, each[key])]
        if places and (count := count - 1) >= 0:
            parent, key = order.choice(places)
            parent |= members(key, parent.pop(key))
            yield kind, changed
