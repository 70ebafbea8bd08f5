"""What SNOMED CT's formats share. The ids are the format's own, and a test checks their names."""

import re

from notecoder.terminologies.stores.concepts import Designation
from notecoder.terminologies.stores.systems import SNOMED

FULLY_SPECIFIED_NAME = "900000000000003001"
SYNONYM = "900000000000013009"
PREFERRED = "900000000000548007"
IS_A = "116680003"
US_ENGLISH = "900000000000509007"
GB_ENGLISH = "900000000000508004"
CORE_MODULE = "900000000000207008"

_TAGGED = re.compile(r"(.*) \(([^()]*)\)")
_USE = {"system": SNOMED, "code": FULLY_SPECIFIED_NAME}


def untagged(full_name: str) -> tuple[str, str]:
    """A fully specified name's term and its tag, such as "disorder"."""
    tagged = _TAGGED.fullmatch(full_name)
    return (tagged[1], tagged[2]) if tagged else (full_name, "")


def full_name_of(term: str, language: str = "en") -> Designation:
    return Designation(term, language, _USE)


def version_uri(module: str, date: str) -> str:
    return f"{SNOMED}/{module}/version/{date}"
