import pytest

from support.review import Review


@pytest.fixture
def review(coder, home, tmp_path, monkeypatch):
    monkeypatch.setenv("NOTECODER_HOME", str(home))
    return Review(coder, tmp_path)
