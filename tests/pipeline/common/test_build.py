import pytest

from notecoder.batches.runs.shards import recipe_of
from notecoder.common.build import build_digest


@pytest.mark.parametrize("name", ["merging.py", "words.txt", "weights.safetensors"])
def test_an_upgrade_that_keeps_its_version_codes_notes_again(tmp_path, name):
    def recipe(folder, content):
        (tmp_path / folder / "extraction").mkdir(parents=True)
        (tmp_path / folder / "extraction" / name).write_text(content)
        build = build_digest(tmp_path / folder)
        return recipe_of({"notecoder": "0.1.0", "build": build, "model": {}, "terminologies": []})

    assert recipe("a", "old") == recipe("elsewhere", "old") != recipe("b", "new")
