"""ACI-Bench's notes, coded with each guide."""

import os
import subprocess
import time
from collections import Counter, defaultdict

from verdicts import judged, tally

from notecoder import Coder
from notecoder.profiles.validation.validator import claims_of
from support import EXAMPLES, hl7, parsed, published, shared
from support.commands import COMMAND
from support.guides import Guide


def run(scratch):
    texts = [file.read_text() for file in sorted(shared("corpora/aci-bench/notes").glob("*.txt"))]
    for name in list(published.GUIDES)[1:]:
        guide = Guide(name, scratch / "home")
        coder, started = Coder(home=scratch / "home", profiles=guide.packages), time.perf_counter()
        coded = [coder.code(text) for text in texts]
        print(f"{name}: {len(texts) * 60 / (time.perf_counter() - started):.0f} notes a minute")
        bundles, kinds = [parsed(each.bundle_json) for each in coded], defaultdict(list)
        claims = Counter(
            "".join(url.rpartition("/")[2] for url in claims_of(resource))
            or f"none ({resource['resourceType']})"
            for resource in (entry["resource"] for bundle in bundles for entry in bundle["entry"])
        )
        reasons = [
            reason for each in coded for fact in each.facts for reason in fact.review_reasons
        ]
        print(dict(claims), Counter(each for each in reasons if "conform" in each), sep="\n")
        for file, errors in zip(*judged(bundles, guide, scratch), strict=True):
            for error in (each for each in errors if not hl7.FALSE_ERROR.search(each.text)):
                kinds[error.kind].append(f"{file} {error.place} {error.text}")
        tally(f"HL7's errors in {len(bundles)} Bundles", kinds)


def run_speed(scratch):
    package, bundle = shared(hl7.US_CORE), scratch / "bundle.json"
    coder = Coder(home=scratch / "home", profiles=[package])
    bundle.write_text(coder.code((EXAMPLES / "diabetes-follow-up.txt").read_text()).bundle_json)
    commands = {
        "HL7's": hl7.command([bundle], scratch / f"hl7-{time.time_ns()}", package),
        "ours": [COMMAND, "validate", bundle, "--profile", package],
    }
    new_home = scratch / f"home-{time.time_ns()}"
    for turn in ("with an empty home", "again", "again"):
        seconds = {}
        for name, command in commands.items():
            started, environment = (
                time.perf_counter(),
                os.environ | {"NOTECODER_HOME": str(new_home)},
            )
            subprocess.run(command, capture_output=True, env=environment)
            seconds[name] = round(time.perf_counter() - started, 2)
        print(turn, seconds, f"{max(seconds.values()) / seconds['ours']:.1f} times")
