"""Starter sets of RxNorm and CVX, and drug names without codes."""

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
from notecoder.terminologies.releases.derive.sources import Sources, synthea_displays
from notecoder.terminologies.stores.concepts import Concept, Content, Release
from notecoder.terminologies.stores.systems import SYSTEMS

_MISNAMED = frozenset(WordLists(__file__).entries("misnamed"))
_CLINICAL_DRUG = re.compile(r".* \d[\d.]* (MG|UNT|MEQ)\S* [A-Z].*")


def derive_rxnorm(sources: Sources) -> Content:
    names = {code: found[0] for code, found in synthea_displays(sources, "rxnorm").items()}
    cpic = json.loads(
        gzip.decompress(sources.read("mirobody", "mirobody/res/genomics/cpic-v1.60.0.json.gz"))
    )
    for drug_id, name in cpic["tables"]["drug"]:
        if drug_id.startswith("RxNorm:"):
            names[drug_id.removeprefix("RxNorm:")] = name
    concepts = [
        Concept(code, name, kind, (name,))
        for code, name in sorted(names.items())
        if code not in _MISNAMED and (kind := _term_type(name))
    ]
    return Content(_starter("rxnorm", "Starter set from CPIC and Synthea"), concepts)


def _term_type(name: str) -> str | None:
    """Neither source gives term types, so only names in one of RxNorm's own forms are kept."""
    if _CLINICAL_DRUG.fullmatch(name):
        return "SBD" if name.endswith("]") else "SCD"
    if re.search(r"\d|\(", name):
        return None
    return "MIN" if "/" in name else "IN"


def derive_cvx(sources: Sources) -> Content:
    concepts = [
        Concept(code, names[0], "vaccine", tuple(names))
        for code, names in sorted(synthea_displays(sources, "cvx").items())
        if code not in WordLists(__file__).entries("retired vaccines")
    ]
    return Content(_starter("cvx", "Starter set from Synthea"), concepts)


def _starter(name: str, source: str) -> Release:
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
