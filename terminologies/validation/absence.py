"""Why a store lacks a code."""

import re

from notecoder.terminologies.stores import code_forms as forms
from notecoder.terminologies.stores.registry import version_fits
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import LOINC, SNOMED, label
from notecoder.terminologies.validation.damage import damage_to
from notecoder.terminologies.validation.findings import ERROR, WARNING, Checked, Verdict
from notecoder.terminologies.value_sets.hierarchy import described


def explain_absence(checked: Checked, store: Store, code: str) -> None:
    """`code` is the Coding's, in its usual spelling."""
    system, typed = store.release.system, checked.coding.code
    if forms.is_expression(system, code):
        checked.add(Verdict.UNKNOWN, WARNING, "Post-coordinated expressions are not checked.")
    elif damage := damage_to(store, typed):
        checked.add(Verdict.DAMAGED, ERROR, f"'{typed}': {damage.what}. Export it again, as text.")
    elif fault := forms.malformation(system, code):
        checked.add(Verdict.MALFORMED, ERROR, f"'{typed}' is no {label(system)} code: {fault}.")
    elif doubt := _doubt(store, code, checked.coding.version):
        message = f"{code} is not in {described(store)}, {doubt}. It may be valid."
        checked.add(Verdict.UNKNOWN, WARNING, message)
    else:
        checked.add(Verdict.INVALID, ERROR, f"{code} is not in {described(store)}.")


def _doubt(store: Store, code: str, version: str | None) -> str | None:
    """Why the store's silence does not prove the code wrong."""
    release = store.release
    if release.partial:
        return "which is partial"
    if not version_fits(version, release.version):
        return "but its Coding names another version"
    if release.system == SNOMED and (namespace := forms.namespace_of(code)):
        module = re.search(r"/sct/(\d+)", release.version or "")
        if module is None or forms.namespace_of(module[1]) != namespace:
            return f"but is of the extension with the namespace {namespace}"
    if release.system == LOINC and code[0].isalpha() and not store.codes_under(code[:2], 1):
        return f"which was imported without its {code[:2]} codes"
    return None
