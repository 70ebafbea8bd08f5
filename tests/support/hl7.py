"""Runs HL7's Java validator, offline."""

import json
import re
import shutil
import subprocess
import tarfile

import pytest

from support import ROOT, shared

JARS = ROOT / ".tools" / "validator"
US_CORE = "fhir/packages/hl7.fhir.us.core-6.1.0.tgz"
# It lacks HL7's terminology package, and R4's own copy of the code system predates this code.
FALSE_ERROR = re.compile(r"AIAST")
# It only warns of these, though each breaks a Bundle.
SERIOUS_WARNING = re.compile(
    r"URN reference|not contained|could not be found.*profile|Profile reference"
)


def errors(files, scratch, us_core=False):
    """Every error in these files, as "file: place: message"."""
    if not (JARS.is_dir() and shutil.which("java")):
        pytest.skip("needs Java, and HL7's validator from `make validator`")
    guides = [shared("fhir/StructureDefinition-derivation-reference.xml")]
    guides += [shared(US_CORE)] if us_core else []
    _prepare(scratch)
    output = scratch / "outcome.json"
    command = ["java", f"-Duser.home={scratch}", "-Dfile.encoding=UTF-8", "-cp", f"{JARS}/*"]
    command += ["org.hl7.fhir.validation.ValidatorCli", *files, "-version", "4.0.1", "-tx", "n/a"]
    command += [*(word for guide in guides for word in ("-ig", guide)), "-output", output]
    run = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert output.exists(), run.stdout[-2000:] + run.stderr[-2000:]
    result = json.loads(output.read_text())
    outcomes = [entry["resource"] for entry in result["entry"]] if len(files) > 1 else [result]
    return [
        f"{file.name}: {issue.get('expression')}: {text}"
        for file, outcome in zip(files, outcomes, strict=True)
        for issue in outcome["issue"]
        for text in [issue["details"]["text"]]
        if (issue["severity"] in ("error", "fatal") and not FALSE_ERROR.search(text))
        or SERIOUS_WARNING.search(text)
    ]


def _prepare(home):
    packages = home / ".fhir" / "packages"
    packages.mkdir(parents=True)
    (home / ".fhir" / "fhir-settings.json").write_text('{"prohibitNetworkAccess": true}')
    (packages / "packages.ini").write_text("[cache]\nversion = 3\n")
    with tarfile.open(shared("fhir/packages/hl7.fhir.r4.core-4.0.1.tgz")) as core:
        core.extractall(packages / "hl7.fhir.r4.core#4.0.1", filter="data")
    with tarfile.open(shared(US_CORE)) as guide:
        wanted = json.load(guide.extractfile("package/package.json"))["dependencies"]
    wanted |= {
        "hl7.fhir.xver-extensions": "0.0.12",
        "hl7.terminology": "5.0.0",
        "hl7.fhir.uv.extensions": "1.0.0",
    }
    for name, version in wanted.items():
        stand_in = packages / f"{name}#{version}" / "package"
        if not stand_in.exists():
            stand_in.mkdir(parents=True)
            manifest = {"name": name, "version": version, "fhirVersions": ["4.0.1"]}
            (stand_in / "package.json").write_text(json.dumps(manifest))
