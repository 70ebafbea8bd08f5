"""Where a model's files are: installed in the home folder, or in Hugging Face's cache."""

import contextlib
import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from notecoder.common.errors import NotecoderError

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

#: What transformers needs to load a model with no remote code.
_NEEDED = ("*.json", "*.safetensors", "*.txt", "*.model", "*.jinja", "*.tiktoken")
_OLD_WEIGHTS = "pytorch_model*.bin"


class InstalledModel(NamedTuple):
    folder: Path
    revision: str


def model_folder(home: Path, name: str) -> Path:
    """It holds a folder for each revision, and `current`, which names the one in use."""
    return home / "models" / hashlib.sha256(name.encode()).hexdigest()[:16]


def installed_model(home: Path, name: str) -> InstalledModel | None:
    pointer = model_folder(home, name) / "current"
    if Path(name).is_dir() or not pointer.is_file():
        return None
    revision = pointer.read_text(encoding="utf-8").strip()
    return InstalledModel(pointer.with_name(revision), revision)


def cached_revision(name: str) -> str | None:
    return cached.revision if (cached := _cached_model(name)) else None


def _cached_model(name: str) -> InstalledModel | None:
    from huggingface_hub import try_to_load_from_cache

    with contextlib.suppress(ValueError):
        if isinstance(config := try_to_load_from_cache(name, "config.json"), str):
            return InstalledModel(Path(config).parent, Path(config).parent.name)
    return None


def local_model(home: Path, name: str) -> InstalledModel | None:
    """The copy that a run would load without a network."""
    found = installed_model(home, name)
    if Path(name).is_dir():
        found = InstalledModel(Path(name), "")
    elif found is None:
        found = _cached_model(name)
    return found if found and _is_whole(found.folder) else None


def fetched_model(name: str, revision: str | None) -> InstalledModel:
    from huggingface_hub import snapshot_download

    try:
        folder = Path(
            snapshot_download(
                name, revision=revision, allow_patterns=list(_NEEDED), ignore_patterns="*/*"
            )
        )
        if not _is_whole(folder):
            snapshot_download(name, revision=folder.name, allow_patterns=_OLD_WEIGHTS)
    except Exception as error:  # the hub raises many kinds
        cause = str(error).strip().partition("\n")[0]
        raise NotecoderError(f"The model {name} cannot be downloaded: {cause}") from error
    if not _is_whole(folder):
        raise NotecoderError(f"The model {name} has no weights, or no tokenizer.")
    return InstalledModel(folder, folder.name)


def files_of(folder: Path) -> list[Path]:
    patterns = _NEEDED if any(folder.glob("*.safetensors")) else (*_NEEDED, _OLD_WEIGHTS)
    return sorted(file for pattern in patterns for file in folder.glob(pattern) if file.is_file())


def _is_whole(folder: Path) -> bool:
    names = [file.name for file in files_of(folder)]
    weights = any(name.endswith((".safetensors", ".bin")) for name in names)
    return (
        weights
        and "config.json" in names
        and any(n.startswith(("tokenizer", "vocab")) for n in names)
    )
