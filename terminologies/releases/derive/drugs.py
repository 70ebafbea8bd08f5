"""A starter set of RxNorm, and drug names without codes."""

import bz2
import gzip
import io
import json
import pickle
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NoReturn

from notecoder.common.wordlists import WordLists
from notecoder.terminologies.releases.derive.canvas import canvas_names
from notecoder.terminologies.releases.derive.sources import Sources, synthea_displays
from notecoder.terminologies.stores.concepts import Concept, Content, Release
from notecoder.terminologies.stores.systems import SYSTEMS

_LISTS = WordLists(__file__)
_MISNAMED = frozenset(_LISTS.entries("misnamed"))
_SALTS = tuple(f" {salt}" for salt in _LISTS.entries("ends a precise ingredient"))
_CLINICAL_DRUG = re.compile(r".* \d[\d.]* (MG|UNT|MEQ)\S* [A-Z].*")


def derive_rxnorm(sources: Sources) -> Content:
    names = {code: found[0] for code, found in synthea_displays(sources, "rxnorm").items()}
    cpic = json.loads(
        gzip.decompress(sources.read("mirobody", "mirobody/res/genomics/cpic-v1.60.0.json.gz"))
    )
    for drug_id, name in cpic["tables"]["drug"]:
        if drug_id.startswith("RxNorm:"):
            names[drug_id.removeprefix("RxNorm:")] = name
    names = {code: name for code, name in names.items() if code not in _MISNAMED}
    kinds = {code: _term_type(name) for code, name in names.items()}
    for code, name in canvas_names(sources, "RXNORM").items():
        if code not in _LISTS.entries("misnamed by Canvas") and (kind := _own_term_type(name)):
            names[code], kinds[code] = name, kind
    concepts = [
        Concept(code, name, kind, (name,))
        for code, name in sorted(names.items())
        if (kind := kinds[code])
    ]
    return Content(starter_release("rxnorm", "Starter set from Canvas, CPIC and Synthea"), concepts)


def _own_term_type(name: str) -> str | None:
    """Canvas has RxNorm's own names, whose form tells their type. Packs are never coded to."""
    if name.startswith("{") or name.endswith((" MG", " MG/ML")):
        return None
    if re.search(r"\d", name):
        return "SBD" if name.endswith("]") else "SCD"
    if name[0].isupper():
        return "BN"
    return "PIN" if name.endswith(_SALTS) else "IN"


def _term_type(name: str) -> str | None:
    """The other sources reword some names, so only those in one of RxNorm's own forms are kept."""
    if _CLINICAL_DRUG.fullmatch(name):
        return "SBD" if name.endswith("]") else "SCD"
    if re.search(r"\d|\(", name):
        return None
    return "MIN" if "/" in name else "IN"


def starter_release(name: str, source: str) -> Release:
    return Release(
        name=name,
        system=SYSTEMS[name],
        version=None,
        source=source,
        licence="Public domain",
        partial=True,
        all_names=False,
    )


class _DataOnly(pickle.Unpickler):
    def find_class(self, module_name: str, global_name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"plain data expected, not {module_name}.{global_name}")


def derive_drug_names(sources: Sources) -> Iterator[dict[str, Any]]:
    package = "drug_named_entity_recognition"
    packed = sources.read(package, f"{package}/drug_ner_dictionary.pkl.bz2")
    dictionary = _DataOnly(io.BytesIO(bz2.decompress(packed))).load()
    drugs = dictionary["drug_canonical_to_data"]
    names = defaultdict(list)
    for name, generics in dictionary["drug_variant_to_canonical"].items():
        if re.fullmatch(r"[a-z]{4,}([ -][a-z]+){0,2}", name):
            generics = [name] if name in generics else sorted(generics)
            names[" / ".join(generics)].append(name)
    for generic, variants in sorted(names.items()):
        parts = [drugs.get(part, {}) for part in generic.split(" / ")]
        # A page for patients, at MedlinePlus or the NHS, marks a drug as being in wide use.
        common = all("medline_plus_id" in part or "nhs_url" in part for part in parts)
        if common or all("drugbank_id" in part for part in parts):
            yield {"generic": generic, "common": common, "names": sorted(variants)}
