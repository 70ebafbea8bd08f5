"""`notecoder review` in a process of its own, and a real browser."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest

from support.commands import COMMAND
from support.processes import running, until

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
#: Without these it calls its maker's hosts.
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def reviewing(home, out, *options):
    """Gives the link. The server is killed at the end, as in a crash."""
    command = [COMMAND, "review", out, "--no-browser", "--reviewer", "coder-1", *options]
    environment = os.environ | {"NOTECODER_HOME": str(home)}
    with running(command, out.with_name("review.log"), env=environment) as server:
        yield until(lambda: re.search(r"(http\S+)\n", server.log.read_text()), server)[1]
        assert len(server.log.read_text().splitlines()) == 1


@contextmanager
def chromium():
    if not CHROMIUM:
        pytest.skip("needs Chromium on PATH, or in CHROMIUM")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)


@contextmanager
def page_at(browser, link, **options):
    """The page must load nothing from elsewhere, and have no script error."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 760}, **options), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.url.startswith(link.partition("#")[0]) or faults.append(r.url))
    page.goto(link)
    page.wait_for_selector(".queue")
    yield page
    page.close()
    assert faults == []


def select_words(page, words):
    page.evaluate(
        """words => {
            const walker = document.createTreeWalker(document.querySelector(".panes"), 4);
            while (!walker.nextNode().data.includes(words));
            const node = walker.currentNode, start = node.data.indexOf(words);
            getSelection().setBaseAndExtent(node, start, node, start + words.length);
        }""",
        words,
    )
