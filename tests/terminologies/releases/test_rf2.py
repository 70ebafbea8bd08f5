import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notecoder import NotecoderError
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.releases import snomed_names as ids
from notecoder.terminologies.releases.rf2_files import _newest
from notecoder.terminologies.validation.status import successors
from support import shared
from support.content import SCT, edition, imported
from support.rf2 import Package, generated, sctid


def parents(store, code):
    return {store.code(row) for kind, row in store.links.of(store.row(code)) if kind == "parent"}


def test_an_edition(edition_home):
    store = Catalog(edition_home).store("snomed")
    assert store.release.version == f"http://snomed.info/sct/{ids.CORE_MODULE}/version/20260101"
    lung = store.lookup(SCT.lung)
    assert (lung.display, lung.kind) == ("Lung disease", "disorder")
    assert lung.terms == ("Lung disease", '"Wet" lung', "NA")
    assert lung.designations[0].value == "Lung disease (disorder)"
    assert parents(store, SCT.both) == {SCT.heart, SCT.lung}
    assert (parents(store, SCT.lung), parents(store, SCT.gone)) == ({SCT.finding}, set())
    assert [each.code for each in store.lookup(SCT.failure).maps] == ["A00.0", "A00.9"]
    assert [(kind, c.code) for kind, c in successors(store, SCT.older)] == [
        ("replaced by", SCT.failure)
    ]


def test_in_a_full_release_the_newest_date_wins_and_not_the_last_row(tmp_path, new_home):
    package = edition("Full")
    package.row("concept", "", key=SCT.heart, date="20020131", active=False)
    package.row("concept", "", key=SCT.acute, date="20260701", active=False)
    name = package.describe(SCT.heart, "Withdrawn name", date="20250101", active=False)
    package.describe(SCT.heart, "Withdrawn name", key=name, date="20100101")
    link = package.relate(SCT.lung, SCT.root, date="20250101", active=False)
    package.relate(SCT.lung, SCT.root, key=link, date="20100101")
    [store] = imported(new_home, package.save(tmp_path / "full.zip")).stores
    assert (store.lookup(SCT.heart).active, store.lookup(SCT.acute).active) == (True, False)
    assert store.lookup(SCT.heart).terms == ("Heart disease",)
    assert parents(store, SCT.lung) == {SCT.finding}


@given(
    st.dictionaries(
        st.tuples(st.sampled_from("abc"), st.integers(20020131, 20261231)), st.booleans()
    )
)
@settings(max_examples=100)
def test_any_order_of_rows_gives_each_component_its_newest(history):
    rows = [(key, str(date), str(int(active))) for (key, date), active in history.items()]
    assert sorted(_newest(iter(rows))) == sorted({row[0]: row for row in sorted(rows)}.values())


def extension():
    module, dialect, own = (sctid(f"{number}1000999", "10") for number in (1, 2, 3))
    package = Package(namespace="XX1000999", date="20260301", module=module)
    package.concept(module, "Example module", "core metadata concept", [SCT.root])
    package.concept(own, "Local heart failure", parents=[SCT.failure])
    package.row("concept", "", key=SCT.acute, active=False)
    package.describe(SCT.failure, "Cardiac failure", preferred=[dialect])
    package.describe(SCT.failure, "insuficiencia cardíaca", language="es")
    package.row("dependency", SCT.root, ids.CORE_MODULE, "20260301", "20260101")
    return package, module, dialect, own


def test_an_extension_with_its_edition(tmp_path, new_home):
    package, module, dialect, own = extension()
    paths = package.save(tmp_path / "extension.zip"), edition().save(tmp_path / "edition.zip")
    [store] = imported(new_home, *paths).stores
    assert store.release.version == f"http://snomed.info/sct/{module}/version/20260301"
    assert (parents(store, own), store.lookup(SCT.acute).active) == ({SCT.failure}, False)
    failure = store.lookup(SCT.failure)
    assert failure.display == "Heart failure"
    assert failure.designations[1][:2] == ("insuficiencia cardíaca", "es")
    [local] = imported(new_home, *paths, dialect=dialect).stores
    assert local.lookup(SCT.failure).display == "Cardiac failure"


@pytest.mark.parametrize(
    ("package", "options", "message"),
    [
        (extension()[0], {}, "is an extension"),
        (edition("Delta"), {}, "A Delta"),
        (edition(), {"dialect": "123456"}, "no language reference set 123456"),
    ],
)
def test_what_cannot_stand_alone_is_refused(tmp_path, new_home, package, options, message):
    with pytest.raises(NotecoderError, match=message):
        imported(new_home, package.save(tmp_path / "package.zip"), **options)


@pytest.mark.parametrize(
    ("other", "message"), [(extension()[0], "never released"), (edition(), "one at a time")]
)
def test_packages_that_do_not_belong_together(tmp_path, new_home, other, message):
    paths = edition(date="20250101").save(tmp_path / "a.zip"), other.save(tmp_path / "b.zip")
    with pytest.raises(NotecoderError, match=message):
        imported(new_home, *paths)


def test_a_row_cut_short_is_named(tmp_path, new_home):
    with zipfile.ZipFile(edition().save(tmp_path / "edition.zip")) as archive:
        archive.extractall(tmp_path / "release")
    [file] = tmp_path.rglob("sct2_Description*")
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(NotecoderError, match=r"sct2_Description.*line \d+: has \d fields"):
        imported(new_home, tmp_path / "release")


def test_a_generated_release_reads_alike_as_snapshot_and_as_full(tmp_path, new_home):
    snapshot, full = (
        imported(new_home, generated(tmp_path / f"{form}.zip", 500, form)).stores[0]
        for form in ("Snapshot", "Full")
    )
    assert (len(snapshot), snapshot.manifest.digest) == (500, full.manifest.digest)


def test_the_formats_own_ids_have_these_names_in_a_real_release(new_home):
    [store] = imported(new_home, shared("terminologies/snomed/snowstorm-dummy-rf2.zip")).stores
    names = {
        ids.FULLY_SPECIFIED_NAME: "Fully specified name",
        ids.SYNONYM: "Synonym (",
        ids.PREFERRED: "Preferred (",
        ids.IS_A: "Is a (",
        ids.US_ENGLISH: "United States of America English",
        ids.GB_ENGLISH: "Great Britain English",
        ids.CORE_MODULE: "SNOMED CT core module",
    }
    for code, name in names.items():
        assert store.lookup(code).designations[0].value.startswith(name)
