import json

import pytest

from support.commands import run

pytestmark = pytest.mark.slow
NOTE = "Denies&nbsp;SOB. Call if fever."


def test_each_mention_has_its_scores_and_its_decision(home):
    lines = run(home, "explain", NOTE).stdout.splitlines()
    assert [line for line in lines if line[0] == '"'] == [
        '"SOB" (problem, 12 to 15)',
        '"fever" (problem, 25 to 30)',
    ]
    for start in ("scores: kind", "context: denied", "code: 267036007", "decision: set aside"):
        assert any(line.startswith(f"  {start}") for line in lines)


def test_a_note_of_an_output_folder_is_explained_and_a_foreign_one_fails_alone(tmp_path, home):
    (tmp_path / "a.txt").write_text(NOTE)
    (tmp_path / "b.txt").write_text("Kein Asthma. Mutter mit Depression.")
    out = tmp_path / "out"
    coded = run(home, "code", tmp_path / "a.txt", tmp_path / "b.txt", "-o", out)
    assert (coded.exit_code, "b.txt: not in English" in coded.stderr) == (1, True)
    assert run(home, "explain", "a", "-o", out).stdout == run(home, "explain", NOTE).stdout
    assert "has no note with that id" in run(home, "explain", "b", "-o", out).stderr
    [aside] = json.loads((out / "report.json").read_text())["set_aside"]["a"]
    assert "text" not in aside


def test_a_mention_that_is_set_aside_carries_its_words(coder):
    assert [each.text for each in coder.code(NOTE).set_aside] == ["fever"]
