"""Code systems by URL, OID or common name."""

import hashlib
import re

from notecoder.common.wordlists import WordLists

SNOMED = "http://snomed.info/sct"
LOINC = "http://loinc.org"
RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"
CVX = "http://hl7.org/fhir/sid/cvx"
ICD10CM = "http://hl7.org/fhir/sid/icd-10-cm"
UNII = "http://fdasis.nlm.nih.gov"
UCUM = "http://unitsofmeasure.org"
HL7_NAMESPACE = "http://terminology.hl7.org/CodeSystem/"
#: The systems that ship, by the name of their stores.
SYSTEMS = {
    "snomed": SNOMED,
    "loinc": LOINC,
    "rxnorm": RXNORM,
    "cvx": CVX,
    "icd10cm": ICD10CM,
    "ucum": UCUM,
    "unii": UNII,
}
#: Columns of LOINC's table, which FHIR's filters go by, and the properties that hold them.
LOINC_COLUMNS = {
    "COMPONENT": "component",
    "PROPERTY": "property",
    "TIME_ASPCT": "time",
    "SYSTEM": "system",
    "METHOD_TYP": "method",
    "CLASS": "class",
    "CLASSTYPE": "class type",
    "STATUS": "status",
    "ORDER_OBS": "order or observation",
    "EXAMPLE_UCUM_UNITS": "units",
    "COMMON_TEST_RANK": "common test rank",
    "COMMON_ORDER_RANK": "common order rank",
}
#: The kinds of LOINC code that name no observation.
LOINC_NON_TESTS = ("part", "answer", "answer list")
_NAMES = {system: name for name, system in SYSTEMS.items()}
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S+")


def _key(spelling: str) -> str:
    bare = re.sub(r"^(https?://(www\.)?|urn:oid:)", "", spelling.strip().casefold())
    return re.sub(r"[\s_/®-]", "", bare)


_KNOWN = {
    _key(spelling): system
    for name, system in WordLists(__file__).table("spellings").items()
    for spelling in (name, system)
}


def known_system(spelling: str) -> str | None:
    """The URL of a well-known system, from its OID, a name, or a loose spelling of the URL."""
    return _KNOWN.get(_key(spelling))


def system_with_more(url: str) -> str | None:
    """A well-known system whose URL this one only adds to, with a slip or an edition."""
    return next((system for system in _NAMES if url.startswith(system)), None)


def dotted(code: str) -> str:
    """An ICD-10-CM code with its dot."""
    return code if len(code) <= 3 or "." in code else f"{code[:3]}.{code[3:]}"


def is_absolute(url: str) -> bool:
    return _ABSOLUTE.fullmatch(url) is not None


def store_name(system: str) -> str:
    """The name of a system's folder, which is safe whatever the URL holds."""
    if system in _NAMES:
        return _NAMES[system]
    ending = "-".join(re.findall(r"[a-z0-9]+", re.split("[/:]", system.rstrip("/").lower())[-1]))
    return f"{ending[:40] or 'system'}-{hashlib.sha256(system.encode()).hexdigest()[:8]}"


def label(system: str) -> str:
    """How messages name a system."""
    return _NAMES.get(system, system)
