"""An encoder with one linear layer on it, which scores each token's tag, context and person."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from notecoder.extraction.readers.tagger.labels import CONTEXTS, PERSONS, TAG_COUNT
from notecoder.extraction.readers.tagger.windows import Window

_HEADS = [TAG_COUNT, len(CONTEXTS), len(PERSONS)]


class Logits(NamedTuple):
    tags: Tensor  # [words, tags]
    contexts: Tensor  # [words, contexts]
    persons: Tensor  # [words, persons]

    @classmethod
    def of(cls, joined: Tensor) -> "Logits":
        return cls(*joined.float().split(_HEADS, -1))


class Network(nn.Module):
    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(encoder.config.hidden_size, sum(_HEADS))

    def forward(self, windows: Sequence[Window]) -> Tensor:
        """The logits of every window's words, end to end: [words, tags + contexts + persons]."""
        device = self.head.weight.device
        rows = [torch.tensor(window.tokens) for window in windows]
        tokens = pad_sequence(rows, batch_first=True, padding_value=-1).to(device)
        states = self.encoder(tokens.clamp(min=0), attention_mask=tokens >= 0).last_hidden_state
        width = tokens.shape[1]
        places = [row * width + at for row, each in enumerate(windows) for at in each.places]
        logits: Tensor = self.head(states.flatten(0, 1)[places])
        return logits
