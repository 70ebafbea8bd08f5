"""Writes RF2 packages: small ones for tests, and one of the International Edition's size."""

import io
import random
import re
import uuid
import zipfile

from stdnum import verhoeff

from notecoder.terminologies.releases import snomed_names as ids
from notecoder.terminologies.stores import shipped

ACCEPTABLE = "900000000000549004"
_REFSET = "id effectiveTime active moduleId refsetId referencedComponentId"
TABLES = {
    "concept": ("sct2_Concept_", "id effectiveTime active moduleId definitionStatusId"),
    "description": (
        "sct2_Description_",
        "id effectiveTime active moduleId conceptId languageCode typeId term caseSignificanceId",
    ),
    "relationship": (
        "sct2_Relationship_",
        "id effectiveTime active moduleId sourceId destinationId relationshipGroup typeId "
        "characteristicTypeId modifierId",
    ),
    "language": ("der2_cRefset_Language", f"{_REFSET} acceptabilityId"),
    "simple": ("der2_Refset_Simple", _REFSET),
    "association": ("der2_cRefset_Association", f"{_REFSET} targetComponentId"),
    "dependency": (
        "der2_ssRefset_ModuleDependency",
        f"{_REFSET} sourceEffectiveTime targetEffectiveTime",
    ),
    "map": (
        "der2_iisssccRefset_ExtendedMap",
        f"{_REFSET} mapGroup mapPriority mapRule mapAdvice mapTarget correlationId mapCategoryId",
    ),
}


def sctid(number, partition="00"):
    body = f"{number}{partition}"
    return body + verhoeff.calc_check_digit(body)


class Package:
    def __init__(self, form="Snapshot", namespace="INT", date="20260101", module=ids.CORE_MODULE):
        self.form, self.namespace, self.date, self.module = form, namespace, date, module
        self._tables = {}
        self._random = random.Random(namespace + date)
        self._next = self._random.randrange(10**7, 10**8)

    def row(self, table, *cells, key=None, date=None, active=True):
        if key is None and TABLES[table][0].startswith("der2"):
            key = str(uuid.UUID(int=self._random.getrandbits(128)))
        elif key is None:
            self._next += 1
            key = f"{self._next}011"
        fields = (key, date or self.date, str(int(active)), self.module, *cells)
        self._tables.setdefault(table, io.BytesIO()).write(("\t".join(fields) + "\r\n").encode())
        return key

    def describe(self, code, term, full=False, preferred=(), acceptable=(), language="en", **row):
        kind = ids.FULLY_SPECIFIED_NAME if full else ids.SYNONYM
        key = self.row("description", code, language, kind, term, "900000000000448009", **row)
        for dialects, acceptability in ((preferred, ids.PREFERRED), (acceptable, ACCEPTABLE)):
            for dialect in dialects:
                self.row("language", dialect, key, acceptability)
        return key

    def relate(self, source, target, kind=ids.IS_A, **row):
        inferred = ("900000000000011006", "900000000000451002")
        return self.row("relationship", source, target, "0", kind, *inferred, **row)

    def concept(self, code, term, tag="disorder", parents=(), synonyms=(), active=True):
        both = (ids.US_ENGLISH, ids.GB_ENGLISH)
        self.row("concept", "900000000000074008", key=code, active=active)
        self.describe(code, f"{term} ({tag})", full=True, preferred=both)
        self.describe(code, term, preferred=both)
        for synonym in synonyms:
            self.describe(code, synonym, acceptable=both)
        for parent in parents:
            self.relate(code, parent)
        return code

    def save(self, path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for table, rows in self._tables.items():
                stem, header = TABLES[table]
                dialect = "-en" * (table in ("description", "language"))
                name = f"{stem}{self.form}{dialect}_{self.namespace}_{self.date}.txt"
                with archive.open(f"SnomedCT/{self.form}/{name}", "w", force_zip64=True) as file:
                    file.write(header.replace(" ", "\t").encode() + b"\r\n")
                    file.write(rows.getbuffer())
        return path


def generated(path, concepts, form="Snapshot"):
    """For each concept, 3.27 descriptions and 6.54 relationships, as in the International Edition.

    The Global Patient Set's concepts come first, so that notes find what they would. The others
    take a real name and change or add real medical words. Three in ten are inactive.
    """
    chance = random.Random(concepts)
    real = list(shipped.read_release("snomed").concepts)
    names = [each.terms[0] for each in real] + [
        each.display for each in shipped.read_release("icd10cm").concepts if len(each.code) < 7
    ]
    words = sorted({word for name in names for word in re.findall(r"[a-z]{4,}", name.lower())})

    def invented():
        parts = chance.choice(names).split()[:6]
        parts[chance.randrange(len(parts))] = chance.choice(words)
        return " ".join([*parts, chance.choice(words)]).capitalize()

    package = Package(form)
    replaced_by = package.concept(sctid(99), "REPLACED BY association reference set", "metadata")
    codes, kept = [replaced_by], real[: concepts // 10]
    taken = {each.code for each in kept}
    for number in range(1, concepts):
        known = kept[number - 1] if number <= len(kept) else None
        code = known.code if known else sctid(3 * 10**9 + number * 7)
        assert known or code not in taken
        active = bool(known) or chance.random() > 0.3
        parents = chance.choices(codes, k=1 + (chance.random() < 0.6)) if active else []
        synonyms = [invented() for _ in range(1 + (chance.random() < 0.27))]
        term, tag = (
            (known.terms[0], known.kind) if known else (invented(), chance.choice(real).kind)
        )
        package.concept(code, term, tag, parents, synonyms, active)
        for _ in range(6 + (chance.random() < 0.54) - len(parents)):
            package.relate(code, chance.choice(codes), chance.choice(codes), active=active)
        if active:
            codes.append(code)
        else:
            package.row("association", replaced_by, code, chance.choice(codes))
    return package.save(path)
