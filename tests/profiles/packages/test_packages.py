import hashlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import commands, site

BORN = site.structure("born", "Patient", {"id": "Patient.birthDate", "min": 1})
NAMED = site.structure("named", "Patient", {"id": "Patient.name", "min": 1}, base=BORN["url"])
XML = f"""<StructureDefinition xmlns="http://hl7.org/fhir"><url value="{BORN["url"]}"/>
<kind value="resource"/><type value="Patient"/><baseDefinition value="{BORN["baseDefinition"]}"/>
<differential><element id="Patient.birthDate"><path value="Patient.birthDate"/><min value="1"/>
</element></differential></StructureDefinition>"""


def archive(name, version, resource, dependencies=None, more=None):
    manifest = {
        "name": name,
        "version": version,
        "canonical": site.BASE,
        "dependencies": dependencies or {},
    }
    files = {"package/package.json": manifest, "package/profile.json": resource} | (more or {})
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path, value in files.items():
            member, content = tarfile.TarInfo(path), json.dumps(value).encode()
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "user"


@pytest.fixture
def patient(tmp_path):
    return site.saved(tmp_path / "in", {"resourceType": "Patient", "active": True})


@pytest.fixture
def registry():
    served = {}

    def publish(name, version, content, checksum=None):
        listing = json.loads(served.get(f"/{name}", '{"versions": {}}'))
        listing["versions"][version] = {
            "dist": {"shasum": checksum or hashlib.sha1(content).hexdigest()}
        }
        served.update({f"/{name}": json.dumps(listing).encode(), f"/{name}/{version}": content})

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in served else 404)
            self.end_headers()
            self.wfile.write(served.get(self.path, b""))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield publish, ("--registry", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_fetch_gets_dependencies_and_tells_of_one_that_is_gone(registry, new_home, patient):
    publish, option = registry
    needs = {"hl7.fhir.r4.core": "4.0.1", "site.base": "1.x.x", "site.gone": "1.0.0"}
    publish("site.top", "2.0.0", archive("site.top", "2.0.0", NAMED, needs))
    for version in ("1.9.0", "1.10.0", "2.0.0"):
        publish("site.base", version, archive("site.base", version, BORN, {"site.top": "2.0.0"}))
    fetched = commands.run(new_home, "profiles", "fetch", "site.top@2.0.0", *option)
    assert fetched.exit_code == 1 and "has no package site.gone" in fetched.stderr
    listed = commands.run(new_home, "profiles", "list").stdout
    assert "1.10.0" in listed and "site.gone@1.0.0" in listed
    assert NAMED["url"] in commands.run(new_home, "profiles", "list", "site.top").stdout
    for name in ("site.top", "site.top#2.0.0", NAMED["url"], "named"):
        checked = commands.run(new_home, "validate", patient, "--profile", name).stdout
        assert "Patient.name: error" in checked and "Patient.birthDate: error" in checked


@pytest.mark.parametrize(
    ("asked", "content", "checksum", "cause"),
    [
        ("a.b@1.0.0", archive("a.b", "1.0.0", BORN), "0" * 40, "checksum"),
        ("a.b@1.0.0", archive("a.c", "1.0.0", BORN), None, "another package"),
        ("a.b@1.0.0", b"<html>", None, "cannot be read"),
        ("a.b@3.0.0", b"", None, "Its latest are: 1.0.0"),
        ("../a@1.0.0", b"", None, "NAME@VERSION"),
    ],
    ids=range(5),
)
def test_a_bad_download_leaves_nothing(registry, new_home, asked, content, checksum, cause):
    registry[0]("a.b", "1.0.0", content, checksum)
    result = commands.run(new_home, "profiles", "fetch", asked, *registry[1])
    assert result.exit_code == 2 and cause in result.stderr
    assert not list(new_home.glob("packages/*"))


def test_a_package_writes_nothing_outside_its_folder(new_home, tmp_path):
    outside = {"../../escaped.json": {}, str(tmp_path / "escaped.json"): {}}
    for name, status in (("a.b", 0), ("../../escaped", 2)):
        (tmp_path / "a.tgz").write_bytes(archive(name, "1.0.0", BORN, more=outside))
        assert commands.run(new_home, "profiles", "import", tmp_path / "a.tgz").exit_code == status
    assert [each.name for each in new_home.glob("packages/[!.]*")] == ["a.b@1.0.0"]
    assert not list(tmp_path.parent.rglob("escaped*"))


def test_every_form_of_a_profile_is_read(new_home, tmp_path, user, patient):
    (tmp_path / "a.tgz").write_bytes(archive("a.b", "1.0.0", BORN))
    cache = user / ".fhir" / "packages"
    with tarfile.open(tmp_path / "a.tgz") as tar:
        tar.extractall(cache / "a.b#1.0.0", filter="data")
    (tmp_path / "a.xml").write_text(XML)
    (tmp_path / "a.json").write_text(json.dumps(BORN), encoding="utf-16")
    (tmp_path / "on-the-cache.json").write_text(json.dumps(NAMED))
    files = [tmp_path / name for name in ("a.tgz", "a.xml", "a.json", "on-the-cache.json")]
    for named in (*files, cache / "a.b#1.0.0", "a.b@1.0.0", BORN["url"]):
        result = commands.run(new_home, "validate", patient, "--profile", named)
        assert "Patient.birthDate: error: cardinality" in result.stdout, (named, result.output)


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        (site.structure("a", "Patient", {"id": "Patient.colour"}), "Patient has no element colour"),
        (
            site.structure("a", "Patient", {"id": "Patient.name", "minimum": 1}),
            "element[1].minimum",
        ),
        (
            site.structure("a", "Patient", {"id": "Patient.gender", "max": "2"}),
            "0..2 does not narrow 0..1",
        ),
        (
            site.structure("a", "Patient", base=f"{site.BASE}/StructureDefinition/a"),
            "derives from itself",
        ),
        (site.structure("a", "Patient", fhirVersion="5.0.0"), "for FHIR 5.0.0, not R4"),
        (
            site.structure("a", "Patient", {"id": "Patient.name", "max": "n"}),
            "Patient.name: its max",
        ),
        (
            site.structure("a", "Patient", {"id": "Patient.name", "patternString": "a"}),
            "not for its type",
        ),
        (
            site.structure("a", "Patient", {"id": "Patient.name", "type": [{"code": "String"}]}),
            "no type String",
        ),
        (
            site.structure("a", "Patient", {"id": "Patient.name", "path": "Patient.gender"}),
            "does not agree",
        ),
        (site.structure("a", "Patient", {"id": "Observation.name"}), "no path of Patient"),
        (
            site.structure(
                "a", "Patient", {"id": "Patient.gender", "binding": {"valueSet": "a:b"}}
            ),
            "strength",
        ),
        (NAMED, "born is not loaded"),
        ({"resourceType": "Patient"}, "holds no FHIR definitions"),
    ],
)
def test_a_faulty_profile_is_refused_with_its_cause(new_home, tmp_path, patient, profile, cause):
    result = commands.run(
        new_home, "validate", patient, "--profile", site.saved(tmp_path / "p", profile)
    )
    assert result.exit_code == 2 and cause in result.stderr


@pytest.mark.parametrize("slip", ['<Min value="1"/>', '<fixedBoolean value="True"/>', "<min"])
def test_a_slip_in_xml_drops_no_rule(new_home, tmp_path, patient, slip):
    folder = site.saved(tmp_path / "p", site.structure("other", "Patient"))
    (folder / "a.xml").write_text(XML.replace('<min value="1"/>', slip))
    result = commands.run(new_home, "validate", patient, "--profile", folder)
    assert result.exit_code == 2 and "a.xml" in result.stderr
