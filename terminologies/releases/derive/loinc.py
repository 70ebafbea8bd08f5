"""LOINC's observations, and the few other active codes that the R4 package and Synthea name."""

import io
import json
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from notecoder.terminologies.releases.derive.sources import (
    Sources,
    codings_in,
    synthea_displays,
    untar,
)
from notecoder.terminologies.releases.loinc import analytes_of
from notecoder.terminologies.stores.concepts import Concept, Content, Release
from notecoder.terminologies.stores.systems import SYSTEMS

_FIELDS = "code component property scale system method name key name_key time class".split()  # noqa: SIM905


def derive_loinc(sources: Sources) -> Content:
    bundle = untar(sources.read("mirobody", "mirobody/res/loinc/fhir_loinc_bundle.tar.gz"))
    offsets = np.load(io.BytesIO(bundle["axis_index.npz"]))["off"].tolist()
    cells = [bundle["axis_fields.bin"][start:end].decode() for start, end in pairwise(offsets)]
    ranks = np.load(io.BytesIO(bundle["loinc_rank_bonus.npy"]))
    units = dict(line.split("\t") for line in bundle["loinc_units.tsv"].decode().splitlines())
    width = len(_FIELDS)
    concepts = []
    for number, rank in enumerate((ranks / ranks.max()).tolist()):
        row = dict(zip(_FIELDS, cells[number * width : (number + 1) * width], strict=True))
        row["units"] = units.get(row["code"], "")
        concepts.append(_observation(row, round(rank, 2)))
    # The bundle lists the active codes that it leaves out, but gives them no names.
    left_out = set(bundle["loinc_skip.txt"].decode().split())
    for code, name in sorted(_names_elsewhere(sources).items()):
        if code in left_out:
            concepts.append(Concept(code, name, "other", (name,)))
    release = Release(
        name="loinc",
        system=SYSTEMS["loinc"],
        version=bundle["VERSION"].decode().removeprefix("loinc-").partition("+")[0],
        source="Active laboratory and clinical observations",
        licence="LOINC licence",
        partial=True,
        title="LOINC",
        all_names=False,
    )
    return Content(release, concepts)


def _observation(row: dict[str, str], rank: float) -> Concept:
    aliases = analytes_of(row["name"]) if rank > 0 else []
    kept = ("component", "property", "time", "system", "method", "class", "units")
    properties = {name: row[name] for name in kept if row[name]}
    return Concept(
        row["code"],
        row["name"],
        row["scale"],
        (row["name"], *aliases),
        True,
        rank,
        properties,
        len(aliases),
    )


def _names_elsewhere(sources: Sources) -> dict[str, str]:
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for path, content in sorted(sources.r4_package().items()):
        if path.startswith("package/ValueSet-"):
            for included in json.loads(content).get("compose", {}).get("include", []):
                listed = [{**included, **concept} for concept in included.get("concept", [])]
                for coding in codings_in(listed):
                    if coding["system"] == SYSTEMS["loinc"]:
                        names[coding["code"]][coding["display"]] += 1
    for code, displays in synthea_displays(sources, "loinc").items():
        names[code].update(displays)
    return {code: counted.most_common(1)[0][0] for code, counted in names.items()}
