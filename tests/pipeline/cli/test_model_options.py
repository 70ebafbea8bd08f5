import json

import pytest

import notecoder.coder
from notecoder.generation import Decoding
from support import EXAMPLES
from support.commands import run


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--backend openai --model m", "--allow-remote"),
        ("--backend vllm --model m --server http://example.invalid", "--allow-remote"),
        ("--backend vllm", "needs --model"),
        ("--backend other --model m", "llama.cpp"),
        ("--server http://127.0.0.1:1", "needs --backend"),
        ("--beams 2 --temperature 1", "beams do not sample"),
    ],
)
def test_options_that_cannot_work_stop_the_job_at_once(tmp_path, home, options, message):
    result = run(home, "code", EXAMPLES, "-o", tmp_path / "out", *options.split())
    assert (result.exit_code, message in " ".join(result.stderr.split())) == (2, True)
    assert not (tmp_path / "out").exists()


def test_options_reach_the_coder(tmp_path, home, coder, monkeypatch):
    given = {}
    monkeypatch.setattr(notecoder.coder, "Coder", lambda **each: given.update(each) or coder)
    fact = {"resource_type": "Condition", "spans": [[4, 10]]}
    gold = tmp_path / "gold.jsonl"
    gold.write_text(json.dumps({"id": "a", "text": "Has asthma.", "facts": [fact]}))
    options = "--mode WHOLE-NOTE --backend Ollama --model m --temperature 0.3 --seed 7"
    assert run(home, "eval", gold, *options.split()).exit_code == 0
    assert (given["mode"], given["server"].backend, given["model"]) == ("whole-note", "ollama", "m")
    assert given["decoding"] == Decoding(temperature=0.3, seed=7)
