import json
import shutil
from pathlib import Path

import pytest

from notecoder import NotecoderError
from notecoder.extraction.lexicon import Lexicon
from notecoder.terminologies.catalog import Catalog
from notecoder.terminologies.stores.store import Store
from notecoder.terminologies.stores.systems import RXNORM, SNOMED
from notecoder.terminologies.stores.words import norm_tokens
from support.commands import run
from support.content import SCT, edition, imported


def version_in_use(home):
    return Catalog(home).store("snomed").release.version[-8:]


def test_versions_stand_side_by_side(tmp_path, new_home):
    for date in ("20260101", "20260701"):
        [store] = imported(new_home, edition(date=date).save(tmp_path / "edition.zip")).stores
    listing = [line.split() for line in run(new_home, "terms", "list").stdout.splitlines()]
    assert [(row[1], row[-1]) for row in listing if row[0] == "snomed"] == [
        ("20260701", "yes"),
        ("20260101", "no"),
        ("20200731", "no"),
    ]
    older = store.release.version.replace("0701", "0101")
    assert Catalog(new_home).registry.code_system(SNOMED, older).release.version == older
    run(new_home, "terms", "use", "SNOMED CT", "20260101")
    assert version_in_use(new_home) == "20260101"
    run(new_home, "terms", "use", "snomed", store.id)
    assert run(new_home, "terms", "remove", store.id).exit_code == 0
    assert version_in_use(new_home) == "20200731"
    assert run(new_home, "terms", "remove", "shipped").exit_code == 2


@pytest.mark.parametrize("fault", [OSError("disk full"), KeyboardInterrupt()])
def test_a_failed_import_leaves_the_old_store_whole(tmp_path, new_home, monkeypatch, fault):
    imported(new_home, edition().save(tmp_path / "old.zip"))
    save = Store.save

    def failing(store, folder):
        save(store, folder)
        raise fault

    monkeypatch.setattr(Store, "save", failing)
    with pytest.raises(type(fault)):
        imported(new_home, edition(date="20260701").save(tmp_path / "new.zip"))
    assert version_in_use(new_home) == "20260101"
    assert len(Catalog(new_home).installed.folders("snomed")) == 1


def test_a_full_release_keeps_the_shipped_synonyms_that_it_does_not_use_itself(
    tmp_path, new_home, lexicon
):
    [known] = [match.concept for match in lexicon.problems.with_tokens(norm_tokens("heart attack"))]
    claimed = next(
        term
        for term in known.terms[1:]
        if norm_tokens(term) not in map(norm_tokens, ("heart attack", known.terms[0]))
    )
    package = edition()
    package.concept(known.code, known.terms[0])
    package.describe(SCT.acute, claimed)
    imported(new_home, package.save(tmp_path / "edition.zip"))
    problems = Lexicon(Catalog(new_home)).problems
    [match] = problems.with_tokens(norm_tokens("heart attack"))
    assert (match.concept.code, match.concept.own_terms) == (known.code, known.terms[:1])
    assert [each.concept.code for each in problems.with_tokens(norm_tokens(claimed))] == [SCT.acute]


@pytest.mark.parametrize(("manifest", "message"), [({"format": 99}, "Upgrade"), ({}, "damaged")])
def test_a_store_that_cannot_be_read_says_why(tmp_path, new_home, manifest, message):
    [store] = imported(new_home, edition().save(tmp_path / "edition.zip")).stores
    (store.folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(NotecoderError, match=message):
        Catalog(new_home).store("snomed")


def test_a_store_of_format_1_opens_whole(new_home):
    shutil.copytree(Path(__file__).with_name("home-of-format-1"), new_home, dirs_exist_ok=True)
    catalog = Catalog(new_home)
    [match] = catalog.value_set("rxnorm").with_tokens(frozenset(["example"]))
    assert (match.concept.code, match.concept.terms) == ("1", ("examplamine", "éxample"))
    assert not catalog.store("rxnorm").lookup("2").active
    statuses = [
        run(new_home, "validate", "--system", RXNORM, "--code", code).exit_code for code in "12"
    ]
    assert statuses == [0, 1]


def test_a_home_of_format_2_opens_whole(new_home):
    """It has a store of format 2, FHIR resources of format 1 and synonyms of format 1."""
    shutil.copytree(Path(__file__).with_name("home-of-format-2"), new_home, dirs_exist_ok=True)
    shown = run(new_home, "terms", "show", SCT.failure, "--system", "snomed").stdout
    for line in (
        "name: Weak heart",
        "also found as: pump trouble",
        f"parent: {SCT.heart}",
        "A00.9",
    ):
        assert line in shown
    asked = ("validate", "--value-set", "urn:test:set", "--system", "snomed", "--code")
    assert [run(new_home, *asked, code).exit_code for code in (SCT.acute, SCT.lung)] == [0, 1]
