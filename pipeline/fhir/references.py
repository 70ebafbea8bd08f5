"""Lists a resource's references, and points them elsewhere."""

from collections.abc import Iterator, Mapping

from notecoder.common.json import Json


def repointed(value: Json, targets: Mapping[str, str | None]) -> Json:
    """A copy. A reference whose new target is None is left out, with whatever it leaves empty."""
    if isinstance(value, list):
        items = (repointed(item, targets) for item in value)
        return [item for item in items if item is not None] or None
    if not isinstance(value, dict):
        return value
    members = {key: repointed(member, targets) for key, member in value.items()}
    if isinstance(url := value.get("reference"), str):
        members["reference"] = targets.get(url, url)
    return {key: member for key, member in members.items() if member is not None} or None


def references_in(value: Json) -> Iterator[str]:
    urls = (each.get("reference") for each in objects_in(value))
    return (url for url in urls if isinstance(url, str))


def objects_in(value: Json) -> Iterator[Json]:
    """At any depth, in the order they are written."""
    pending = [value]
    while pending:
        if isinstance(value := pending.pop(), dict):
            yield value
            value = list(value.values())
        pending += reversed(value) if isinstance(value, list) else ()
