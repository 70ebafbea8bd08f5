import datetime
import json
from typing import Annotated, Literal

import pydantic
import pytest

from notecoder import NotecoderError
from notecoder.common.defaults import DEFAULT_MODEL
from notecoder.generation import Choice, Decoding, Engine, Server
from notecoder.profiles.validation.validator import resource_faults
from support import EXAMPLES, commands, llama_cpp, parsed

pytestmark = [pytest.mark.slow, llama_cpp.needed]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    model_file = tmp_path_factory.mktemp("llama") / "model.gguf"
    llama_cpp.write_gguf(DEFAULT_MODEL, model_file)
    with llama_cpp.serving(model_file) as url:
        yield url
    model_file.unlink()


@pytest.fixture(scope="module")
def engine(url, home):
    return Engine("small", server=Server("llama.cpp", url), home=home)


def test_the_example_notes_are_coded(url, home, tmp_path, coder):
    options = ("--backend", "llama.cpp", "--server", url, "--model", "small")
    result = commands.run_apart(home, "code", EXAMPLES, "-o", tmp_path, *options)
    assert result.returncode == 0, result.stderr
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["versions"]["model"]["backend"] == "llama.cpp"
    own = sum(len(coder.code(note.read_text()).facts) for note in EXAMPLES.iterdir())
    assert report["totals"]["facts"] >= own - 2
    for file in (tmp_path / "bundles").iterdir():
        assert not resource_faults(parsed(file.read_text()))
    assert commands.run(home, "validate", tmp_path / "bundles").exit_code == 0


def test_it_enforces_the_schema_that_it_is_sent(engine):
    class Visit(pydantic.BaseModel):
        city: Literal["Paris", "Rome"]
        day: datetime.date
        stars: int = pydantic.Field(ge=41, le=43)
        way: Annotated[str, Choice({"by train": "rail", "by air": "air"})]
        pair: tuple[bool, Literal["a"]]

    questions = [("Describe a visit to the capital of France.", Visit)] * 3
    for answer in engine.answer_all(questions, Decoding(temperature=1)):
        assert answer.value.way in ("rail", "air")


def test_its_truncation_and_its_refusal_of_a_long_prompt_are_told(engine):
    with pytest.raises(NotecoderError, match="cut short"):
        engine.generate("Tell a story.", str, Decoding(max_tokens=3))
    with pytest.raises(NotecoderError, match=r"answered 400 \(exceed_context_size_error\)"):
        engine.generate("word " * 9000, bool)
