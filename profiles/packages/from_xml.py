"""A definition in FHIR's XML, as its JSON. Authoring tools save profiles so."""

from decimal import Decimal, InvalidOperation
from xml.etree.ElementTree import Element as Tag

from notecoder.common.archives import File
from notecoder.common.errors import NotecoderError
from notecoder.common.json import Json
from notecoder.profiles.definitions import r4
from notecoder.profiles.definitions.structures import Typed, base_definitions
from notecoder.profiles.grammar.nodes import Pattern
from notecoder.profiles.grammar.primitives import primitive
from notecoder.terminologies.releases.xml_files import parsed

_FHIR = "{http://hl7.org/fhir}"


def resource_of_xml(file: File) -> Json:
    try:
        return _resource(parsed(file))
    except LookupError as error:
        raise NotecoderError(f"{file.place}: {error}.") from None
    except (InvalidOperation, ValueError, RecursionError):
        raise NotecoderError(
            f"{file.place}: a number is not one, or the XML nests too deep."
        ) from None


def _resource(tag: Tag) -> Json:
    if (name := tag.tag.removeprefix(_FHIR)) not in r4.resource_types():
        return None
    return {"resourceType": name} | _object(tag, Typed(base_definitions().of_type(name).root, name))


def _object(tag: Tag, typed: Typed) -> Json:
    """Narratives and primitives' extensions mean nothing to a profile, so they are left out."""
    keys = {
        _FHIR + key: (key, child, options[0])
        for child in typed.element.children.values()
        for key, options in base_definitions().keys(child).items()
    }
    value: Json = {name: tag.attrib[name] for name in ("id", "url") if name in tag.attrib}
    for inner in (each for each in tag if each.tag.startswith(_FHIR)):
        if inner.tag not in keys:
            raise LookupError(f"{typed.element.id} has no element {inner.tag.removeprefix(_FHIR)}")
        key, child, own = keys[inner.tag]
        if (item := _value(inner, own)) is not None:
            value[key] = [*value.get(key, ()), item] if child.repeats else item
    return value


def _value(tag: Tag, typed: Typed) -> Json:
    if typed.is_resource:
        return next(map(_resource, tag), None)
    if not typed.is_primitive:
        return _object(tag, typed)
    text, form = tag.get("value"), primitive(typed.type)
    if text is None or not isinstance(form, Pattern):
        if text not in (None, "true", "false"):
            raise LookupError(f"{typed.element.id} must be true or false")
        return text and text == "true"
    return text if form.kind == "string" else int(text) if form.bounds else Decimal(text)
