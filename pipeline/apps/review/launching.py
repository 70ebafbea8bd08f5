"""Opens a link that holds a token."""

import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def opened_in_browser(url: str) -> Iterator[None]:
    """Through a private file, since other users of a machine can read a command's arguments."""
    # With no screen, Python would start a browser in this terminal.
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "review.html")
        page.write_text(f'<meta http-equiv="refresh" content="0;url={url}">')
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
