from pathlib import Path

import pytest

from support.cases import cases_in, faults_in


@pytest.mark.parametrize("case", cases_in(Path(__file__).with_name("hard_cases.txt")))
def test_each_has_its_facts_and_no_other(coder, case):
    assert faults_in(case, coder) == ([], [])
