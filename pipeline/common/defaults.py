"""The default model, and where stores, caches and Prefect's files live."""

import os
from pathlib import Path

from platformdirs import user_data_path

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def default_home() -> Path:
    named = os.environ.get("NOTECODER_HOME")
    return Path(named).expanduser().resolve() if named else user_data_path("notecoder", False)
