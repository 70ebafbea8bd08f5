import re

import pytest

import notecoder
from support import EXAMPLES, ROOT

README = (ROOT / "README.md").read_text()


def test_the_readme_shows_what_comes_out(coder):
    shown = re.findall(
        r"^\| (.+) \| (\w+) \| ([\d-]+) (.+) \| (\w+)(, for review)? \|$", README, re.M
    )
    facts = coder.code((EXAMPLES / "cough.txt").read_text()).facts
    for row, fact in zip(shown, facts, strict=True):
        quote, resource_type, code, display, status, review = row
        assert (quote, resource_type, code) == (fact.quote, fact.resource_type, fact.code)
        assert (status, bool(review)) == (fact.status, fact.needs_review)
        assert fact.display.startswith(display)


@pytest.mark.parametrize(
    ("page", "printed"), [("README.md", "metformin"), ("docs/usage.md", "asthma")]
)
def test_python_examples_run(page, printed, coder, monkeypatch, capsys):
    monkeypatch.setattr(notecoder, "Coder", lambda: coder)
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    exec(example, {})
    assert printed in capsys.readouterr().out


def test_the_engine_examples_run(coder, home, monkeypatch, capsys):
    monkeypatch.setenv("NOTECODER_HOME", str(home))
    monkeypatch.setattr(
        "notecoder.generation.decoding.model.LanguageModel.load",
        lambda *_: coder.stages.chooser.model,
    )
    page = (ROOT / "docs/generation.md").read_text()
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(example, {})
    finding, best, second, pressure = capsys.readouterr().out.splitlines()
    assert re.fullmatch(r"quote='.+' code='\d+' status='(present|absent)'", finding)
    assert (best.split()[0], second.split()[0]) == ("diabetes", "gout")
    assert re.fullmatch(r"\['\d+/\d+'\]", pressure)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.+)", target.read_text(), re.M) if anchor else []
        anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
        assert (path, target.exists(), anchor in anchors or not anchor) == (path, True, True)
