"""Runs HL7's terminology test cases against a server, and judges results and codes.

Message wording, the paths in issues, expansion parameters and R5-only elements are not judged.
"""

import json
import tarfile
from collections import Counter

_ROUTES = {
    "expand": "ValueSet/$expand",
    "validate-code": "ValueSet/$validate-code",
    "cs-validate-code": "CodeSystem/$validate-code",
    "lookup": "CodeSystem/$lookup",
    "translate": "ConceptMap/$translate",
}
_OUTPUTS = ("result", "code", "system", "version", "display", "inactive", "normalized-code")
_OUTPUTS += ("name", "abstract", "definition")


def load(path):
    with tarfile.open(path) as archive:
        return {
            member.name.removeprefix("tx-tests/"): json.loads(file.read().decode("utf-8-sig"))
            for member in archive
            if member.name.endswith(".json") and (file := archive.extractfile(member))
        }


def run(files, client):
    """For each suite and test whose files are present: None if it passed, or else what differed."""
    results = {}
    for suite in files["test-cases.json"]["suites"]:
        for test in suite["tests"] if all(name in files for name in suite["setup"]) else ():
            response = test.get("response:flat")
            response = response if response in files else test["response"]
            if test.get("request") in files and response in files:
                outcome = _outcome(files, client, suite, test, files[response])
                results.setdefault(suite["name"], {})[test["name"]] = outcome
    return results


def _outcome(files, client, suite, test, expected):
    if test["operation"] not in _ROUTES:
        return f"no operation {test['operation']}"
    given = [{"name": "tx-resource", "resource": files[name]} for name in suite["setup"]]
    profile = files[test["profile"]]["parameter"] if "profile" in test else []
    asked = files[test["request"]]
    body = asked | {"parameter": [*asked["parameter"], *profile, *given]}
    headers = {key: test[key] for key in ("Accept-Language",) if key in test}
    response = client.post(_ROUTES[test["operation"]], json=body, headers=headers)
    actual = response.json()
    if str(response.status_code)[0] != test.get("http-code", "2")[0]:
        return f"status {response.status_code}: {json.dumps(actual)[:200]}"
    if expected["resourceType"] == "OperationOutcome":
        return _differences("issues", _issues(expected), _issues(actual))
    if expected["resourceType"] == "ValueSet":
        return _expansion_difference(expected["expansion"], actual["expansion"])
    return _differences("outputs", _outputs(expected), _outputs(actual))


def _differences(what, expected, actual):
    """Both are lists of a fact, and whether it is optional."""
    required = Counter(fact for fact, optional in expected if not optional)
    found = Counter(fact for fact, _ in actual)
    missing, extra = required - found, found - Counter(fact for fact, _ in expected)
    return f"{what}: missing {list(missing)}, extra {list(extra)}" if missing or extra else None


def _issues(outcome):
    def kind(issue):
        codings = issue.get("details", {}).get("coding", [])
        return next((each["code"] for each in codings if "tx-issue-type" in each["system"]), None)

    return [
        ((issue["severity"], issue["code"], kind(issue)), "$optional$" in issue)
        for issue in outcome["issue"]
    ]


def _value(element):
    value = next((value for key, value in element.items() if key.startswith("value")), None)
    return value["code"] if isinstance(value, dict) else value


def _outputs(resource):
    facts = []
    for each in resource["parameter"]:
        name, optional = each["name"], "$optional$" in each
        parts = {part["name"]: part for part in each.get("part", [])}
        if name == "issues":
            facts += [(fact, maybe or optional) for fact, maybe in _issues(each["resource"])]
        elif name in _OUTPUTS:
            facts.append(((name, _value(each)), optional))
        elif name in ("property", "designation", "match"):
            keys = ("code", "value", "concept", "equivalence")
            facts.append(((name, *(_value(parts[key]) for key in keys if key in parts)), optional))
    return facts


def _members(parent):
    for entry in parent.get("contains", []):
        flags = (entry.get("inactive", False), entry.get("abstract", False))
        names = sorted(
            each["value"] for each in entry.get("designation", []) if "$optional$" not in each
        )
        yield (
            (entry["system"], entry["code"], entry.get("display"), *flags, *names),
            "$optional$" in entry,
        )
        yield from _members(entry)


def _expansion_difference(expected, actual):
    if isinstance(expected.get("total"), int) and expected["total"] != actual["total"]:
        return f"total {actual['total']}, not {expected['total']}"
    wanted, found = list(_members(expected)), list(_members(actual))
    if "contains" in expected.get("$count-arrays$", ()):
        return None if len(wanted) == len(found) else f"{len(found)} members, not {len(wanted)}"
    return _differences("members", wanted, found)
