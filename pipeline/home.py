"""Where stores, caches and Prefect's files live."""

import os
from pathlib import Path

from platformdirs import user_data_path


def default_home() -> Path:
    named = os.environ.get("NOTECODER_HOME")
    return Path(named).expanduser().resolve() if named else user_data_path("notecoder", False)
