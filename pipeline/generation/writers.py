"""Picks where a model runs."""

from pathlib import Path

from notecoder.generation.answers import Writer
from notecoder.generation.hosted import HostedWriter
from notecoder.offline.models import installed_model
from notecoder.remote.server import Server


def writer_of(model: str, server: Server | None, home: Path) -> Writer:
    if server:
        return HostedWriter(server, model)
    # Only now, so that those who use a server don't wait for torch.
    from notecoder.decoding.model import LanguageModel
    from notecoder.generation.local import LocalWriter

    return LocalWriter(LanguageModel.load(model, installed_model(home, model)))
