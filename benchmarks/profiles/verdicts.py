"""HL7's validator takes minutes, so its verdicts are kept."""

import hashlib
import json

import simplejson

from support import hl7, published


def judged(resources, guide, scratch):
    """The resources' files, and for each the errors that HL7's validator finds."""
    content = simplejson.dumps([guide.name, resources]).encode()
    folder = scratch / "cases" / hashlib.sha256(content).hexdigest()[:12]
    files, kept = published.written(resources, folder), folder.with_suffix(".json")
    if not kept.exists():
        kept.write_text(json.dumps(hl7.messages(files, scratch, *guide.packages)))
    found = json.loads(kept.read_text())
    return files, [[hl7.Message(*each) for each in own if each[0]] for own in found]


def tally(title, cases_by_kind):
    print(f"{title}:")
    for kind, cases in sorted(cases_by_kind.items(), key=lambda each: -len(each[1])):
        print(f"  {len(cases)} {kind}: {cases[0]}"[:400], flush=True)
