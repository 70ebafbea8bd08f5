import os
import subprocess

import pytest

from support.commands import COMMAND, run


@pytest.mark.parametrize(
    ("words", "first"),
    [
        (["heart attack", "--system", "snomed"], "Myocardial infarction"),
        (["infarc", "myocard", "--system", "snomed"], "Myocardial infarction"),
        (["pnuemonia", "--system", "snomed"], "Pneumonia"),
        (["e119", "--system", "icd10cm"], "Type 2 diabetes mellitus without complications"),
        (["fem", "--value-set", "http://hl7.org/fhir/ValueSet/administrative-gender"], "Female"),
    ],
)
def test_search(home, words, first):
    assert first in run(home, "terms", "search", *words).stdout.splitlines()[1]


def test_a_terminal_that_lacks_a_letter_still_gets_the_term(home):
    environment = os.environ | {"NOTECODER_HOME": str(home), "PYTHONIOENCODING": "ascii"}
    shown = subprocess.check_output([COMMAND, "terms", "show", "H81.09"], env=environment)
    assert rb"M\xe9ni\xe8re" in shown


def test_show(home):
    shown = run(home, "terms", "show", "E11.9").stdout
    assert "parent: E11 Type 2 diabetes mellitus" in shown
    assert "billable: true" in shown


@pytest.mark.parametrize("command", ["search", "show"])
def test_finding_nothing_is_status_1(home, command):
    assert run(home, "terms", command, "qqqqzzzz", "--system", "cvx").exit_code == 1


@pytest.mark.parametrize(
    "arguments", [["validate", "--system", "ucum", "--code", "mg"], ["terms", "list"]]
)
def test_no_model_library_is_loaded(home, arguments):
    environment = os.environ | {"NOTECODER_HOME": str(home), "PYTHONPROFILEIMPORTTIME": "1"}
    result = subprocess.run(
        [COMMAND, *arguments], env=environment, capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"torch", "transformers", "prefect"}
