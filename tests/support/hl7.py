"""Runs HL7's Java validator, offline."""

import json
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from support import ROOT, shared

JARS = ROOT / ".tools" / "validator"
US_CORE = "fhir/packages/hl7.fhir.us.core-6.1.0.tgz"
US_CORE_8 = "fhir/packages/hl7.fhir.us.core-8.0.0.tar.xz"
US_CORE_3 = "fhir/packages/hl7.fhir.us.core-3.1.1.tgz"
PAS = "fhir/packages/hl7.fhir.us.davinci-pas-2.0.1.tgz"
IPS = "fhir/packages/hl7.fhir.uv.ips-1.1.0.tgz"
# It lacks HL7's terminology package, and R4's own copy of the code system predates this code.
FALSE_ERROR = re.compile(r"AIAST")
# It only warns of these, though each breaks a Bundle.
SERIOUS_WARNING = re.compile(
    r"URN reference|not contained|could not be found.*profile|Profile reference"
)


class Message(NamedTuple):
    is_error: bool
    place: str
    text: str
    #: The validator's own name for the kind of message.
    kind: str


def errors(files, scratch, *guides):
    """Every error in these files, as "file: place: message"."""
    return [
        f"{file.name}: {each.place}: {each.text}"
        for file, found in zip(files, messages(files, scratch, *guides), strict=True)
        for each in found
        if (each.is_error and not FALSE_ERROR.search(each.text))
        or SERIOUS_WARNING.search(each.text)
    ]


def messages(files, scratch, *guides):
    """For each file, all that the validator says of it."""
    with tempfile.TemporaryDirectory(dir=scratch) as home:
        run = command(files, Path(home), *guides)
        done = subprocess.run(run, capture_output=True, text=True, timeout=3000)
        result = json.loads(run[-1].read_text()) if run[-1].exists() else None
    if result is None:
        assert "Infrastructure fail" in done.stdout, done.stdout[-2000:] + done.stderr[-2000:]
        return _after_a_crash(files, done.stdout, scratch, guides)
    outcomes = [entry["resource"] for entry in result["entry"]] if len(files) > 1 else [result]
    return [list(map(_message, outcome["issue"])) for outcome in outcomes]


def _after_a_crash(files, output, scratch, guides):
    """A crash loses the whole run. The next is without the resources of that type."""
    types = {str(file): json.loads(file.read_text())["resourceType"] for file in files}
    fatal = types[re.findall(r"^  Validate (.*)$", output, re.M)[-1]]
    rest = [file for file in files if types[str(file)] != fatal]
    found = dict(zip(rest, messages(rest, scratch, *guides) if rest else [], strict=True))
    return [found.get(file, [Message(True, "", fatal, "crash")]) for file in files]


def command(files, home, *guides):
    """Its last word is the file that it writes."""
    if not (JARS.is_dir() and shutil.which("java")):
        pytest.skip("needs Java, and HL7's validator from `make validator`")
    guides = [shared("fhir/StructureDefinition-derivation-reference.xml"), *guides]
    guides = _prepare(home, guides)
    words = ["java", f"-Duser.home={home}", "-Dfile.encoding=UTF-8", "-cp", f"{JARS}/*"]
    words += ["org.hl7.fhir.validation.ValidatorCli", *files, "-version", "4.0.1", "-tx", "n/a"]
    words += ["-allow-example-urls", "true", *(word for each in guides for word in ("-ig", each))]
    return [*words, "-output", home / "outcome.json"]


def _message(issue):
    kinds = (e for e in issue.get("extension", []) if e["url"].endswith("message-id"))
    kind = next((each.get("valueString") or each.get("valueCode") for each in kinds), issue["code"])
    place = "".join(issue.get("expression", []))
    return Message(issue["severity"] in ("error", "fatal"), place, issue["details"]["text"], kind)


def _prepare(home, guides):
    """Gives the guides as the validator must be told them."""
    packages = home / ".fhir" / "packages"
    packages.mkdir(parents=True)
    (home / ".fhir" / "fhir-settings.json").write_text('{"prohibitNetworkAccess": true}')
    (packages / "packages.ini").write_text("[cache]\nversion = 3\n")
    with tarfile.open(shared("fhir/packages/hl7.fhir.r4.core-4.0.1.tgz")) as core:
        core.extractall(packages / "hl7.fhir.r4.core#4.0.1", filter="data")
    wanted = [
        ("hl7.fhir.xver-extensions", "0.0.12"),
        ("hl7.terminology", "5.0.0"),
        ("hl7.fhir.uv.extensions", "1.0.0"),
    ]
    named = []
    for guide in guides:
        if tarfile.is_tarfile(guide):
            with tarfile.open(guide) as archive:
                manifest = json.load(archive.extractfile("package/package.json"))
                guide = f"{manifest['name']}#{manifest['version']}"
                archive.extractall(packages / guide, filter="data")
            wanted += manifest["dependencies"].items()
        named.append(guide)
    for name, version in wanted:
        stand_in = packages / f"{name}#{version}" / "package"
        if not stand_in.exists():
            stand_in.mkdir(parents=True)
            manifest = {"name": name, "version": version, "fhirVersions": ["4.0.1"]}
            (stand_in / "package.json").write_text(json.dumps(manifest))
    return named
