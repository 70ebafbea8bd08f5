"""Small terminologies of invented concepts."""

import json
from types import SimpleNamespace

from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.releases.importer import Options, import_paths
from notecoder.terminologies.releases.snomed_names import CORE_MODULE
from support.rf2 import Package, sctid

_NAMES = "root finding heart failure acute lung both old older gone subset replaced same map long"
SCT = SimpleNamespace(**{name: sctid(9000 + at) for at, name in enumerate(_NAMES.split())})
SCT.long = sctid(123456789123456, "10")


def imported(home, *paths, **options):
    return import_paths(Catalog(home), paths, Options(**options))


def edition(form="Snapshot", date="20260101"):
    package = Package(form, date=date)
    package.concept(SCT.root, "Root", "root")
    package.concept(SCT.finding, "Finding", "finding", [SCT.root])
    package.concept(SCT.heart, "Heart disease", parents=[SCT.finding])
    package.concept(SCT.failure, "Heart failure", parents=[SCT.heart], synonyms=["Weak heart"])
    package.concept(SCT.acute, "Acute heart failure", parents=[SCT.failure])
    package.concept(SCT.lung, "Lung disease", parents=[SCT.finding], synonyms=['"Wet" lung', "NA"])
    package.concept(SCT.both, "Cor pulmonale", parents=[SCT.heart, SCT.lung])
    package.concept(SCT.long, "Ménière's disease", parents=[SCT.finding])
    for code, name in ((SCT.old, "Old"), (SCT.older, "Older"), (SCT.gone, "Gone")):
        package.concept(code, f"{name} heart failure", active=False)
    package.describe(SCT.failure, "Dropsy", active=False)
    package.relate(SCT.gone, SCT.heart, active=False)
    package.relate(SCT.lung, SCT.heart, kind=SCT.root)
    for code, name in (
        (CORE_MODULE, "Core module"),
        (SCT.subset, "A simple reference set"),
        (SCT.replaced, "REPLACED BY association reference set"),
        (SCT.same, "SAME AS association reference set"),
        (SCT.map, "ICD-10-CM complex map reference set"),
    ):
        package.concept(code, name, "foundation metadata concept", [SCT.root])
    for member in (SCT.failure, SCT.lung, SCT.old):
        package.row("simple", SCT.subset, member)
    package.row("simple", SCT.subset, SCT.acute, active=False)
    package.row("association", SCT.replaced, SCT.old, SCT.failure)
    package.row("association", SCT.same, SCT.older, SCT.old)
    for priority, advice, target in (("2", "ALWAYS A00.9", "A00.9"), ("1", "IF X CHOOSE", "A00.0")):
        package.row("map", SCT.map, SCT.failure, "1", priority, "TRUE", advice, target, "", "")
    return package


def value_set(url="urn:test:set", include=(), exclude=(), **compose):
    compose |= {"include": list(include)} | ({"exclude": list(exclude)} if exclude else {})
    return {"resourceType": "ValueSet", "url": url, "status": "active", "compose": compose}


def listed(system, *codes):
    return {"system": system, "concept": [{"code": code} for code in codes]}


def saved(path, resource):
    path.write_text(json.dumps(resource))
    return path
