"""Picks where a model runs."""

from pathlib import Path

from notecoder.generation.answers import Writer
from notecoder.generation.backends.hosted import HostedWriter
from notecoder.generation.backends.server import Server
from notecoder.generation.models import installed_model


def writer_of(model: str, server: Server | None, home: Path) -> Writer:
    if server:
        return HostedWriter(server, model)
    # Only now, so that those who use a server don't wait for torch.
    from notecoder.generation.backends.local import LocalWriter
    from notecoder.generation.decoding.model import LanguageModel

    return LocalWriter(LanguageModel.load(model, installed_model(home, model)))
