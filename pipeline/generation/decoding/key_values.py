"""A key-value cache that grows in place. transformers' own copies all it holds at each token."""

from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

_ROOM = 256


class _Layer(DynamicLayer):
    _store: torch.Tensor  # [keys and values, batch, heads, room, head size]

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if key_states.shape != value_states.shape:
            return super().update(key_states, value_states)
        new = torch.stack([key_states, value_states])
        if not self.is_initialized:
            self.lazy_initialization(key_states, value_states)
            self._store = new[..., :0, :]
        held = self.get_seq_length()
        length = held + new.shape[-2]
        if length > self._store.shape[-2]:
            larger = new.new_empty(*new.shape[:-2], length + max(_ROOM, length // 4), new.shape[-1])
            larger[..., :held, :] = self._store[..., :held, :]
            self._store = larger
        self._store[..., held:length, :] = new
        self.keys, self.values = keys, values = self._store[..., :length, :]
        return keys, values

    def keep(self, places: torch.Tensor) -> None:
        assert self.keys is not None and self.values is not None
        places = places.to(self.keys.device)
        keys, values = self.keys[..., places, :], self.values[..., places, :]
        self.keys, self.values = self.keys[..., :0, :], self.values[..., :0, :]
        self.update(keys, values)


class KeyValues(Cache):
    def __init__(self) -> None:
        super().__init__(layer_class_to_replicate=_Layer)

    def keep(self, places: list[int]) -> None:
        for layer in self.layers:
            assert isinstance(layer, _Layer)
            layer.keep(torch.tensor(places, dtype=torch.long))
