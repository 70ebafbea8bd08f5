"""What each system's codes look like, and their check digits."""

import re

from stdnum import luhn, verhoeff

from notecoder.terminologies.stores.systems import CVX, ICD10CM, LOINC, RXNORM, SNOMED, dotted

_FORMS = {
    SNOMED: (r"[1-9]\d{5,17}", "6 to 18 digits, and no leading zero"),
    LOINC: (r"(?:L[APLG]|MTHU)?\d{1,7}-\d", "digits, a dash and a check digit"),
    RXNORM: (r"[1-9]\d{0,7}", "up to 8 digits, and no leading zero"),
    CVX: (r"\d\d|[1-9]\d\d", "2 or 3 digits"),
    ICD10CM: (
        r"[A-Z](?:\d[0-9A-Z]|[A-Z]\d)(?:\.[0-9A-Z]{1,4})?",
        "a letter, 2 more characters, and up to 4 after a dot",
    ),
}
_PATTERNS = {system: re.compile(form, re.ASCII) for system, (form, _) in _FORMS.items()}
#: The two digits before an SCTID's check digit say what it identifies.
_PARTITIONS = {"0": None, "1": "a description", "2": "a relationship"}


def malformation(system: str, code: str) -> str | None:
    """Why no release of the system can have this code, or None if one could."""
    if system not in _PATTERNS:
        return "it has spaces around it" if code != code.strip() else None
    if not _PATTERNS[system].fullmatch(code):
        return f"these codes have {_FORMS[system][1]}"
    if system == SNOMED:
        if not verhoeff.is_valid(code):
            return "its Verhoeff check digit is wrong"
        if code[-3] not in "01" or (other := _PARTITIONS.get(code[-2], "")) == "":
            return "its partition digits are not a concept's"
        return other and f"it is the id of {other}, not of a concept"
    if system == LOINC and code[0].isdigit() and not luhn.is_valid(code.replace("-", "")):
        return "its mod-10 check digit is wrong"
    return None


def usual_spelling(system: str, code: str) -> str:
    """Claims leave out ICD-10-CM's dot, people type lower case, and browsers copy `id |term|`."""
    if system == SNOMED:
        return re.sub(r"^(\d+) *\|[^|]*\|$", r"\1", code)
    if system == ICD10CM:
        return dotted(code.upper().removesuffix("."))
    return re.sub("[‐‑‒–—−]", "-", code.upper()) if system == LOINC else code


def namespace_of(sctid: str) -> str | None:
    """The ids that an extension makes carry its number."""
    return sctid[-10:-3] if sctid[-3:-2] == "1" and len(sctid) > 10 else None


def is_expression(system: str, code: str) -> bool:
    """Whether it has the outline of SNOMED CT's compositional grammar, and sound ids."""
    bare = re.sub(r"\|[^|]*\||\s", "", code)
    outline = re.sub(r'#[\d.+-]+|"[^"]*"', "value", bare)
    return (
        system == SNOMED
        and re.fullmatch(r"(===|<<<)?\d+[:+]([\d:+=,{}()]|value)*(\d|value|[})])", outline)
        is not None
        and not any(malformation(SNOMED, each) for each in re.findall(r"\d+", outline))
    )
