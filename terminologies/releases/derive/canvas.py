"""The codes and names in Canvas Medical's value sets. Their groupings are not taken."""

import re

from notecoder.terminologies.releases.derive.sources import Sources

_MEMBER = re.compile(r'"(\d+)",  # (.+)')


def canvas_names(sources: Sources, system: str) -> dict[str, str]:
    """Each name stands in a comment. The latest year's is read last, and holds."""
    names: dict[str, str] = {}
    for _, content in sources.read_folder("canvas", "canvas_sdk/value_set/"):
        for members in re.findall(
            rf"\b{system} = \{{\n(.*?)\n    \}}", content.decode(), re.DOTALL
        ):
            names |= {code: name.strip() for code, name in _MEMBER.findall(members)}
    return names
