"""Forward passes over a tree of tokens, in which rows, beams and drafts share what they can."""

import copy
import inspect
from collections.abc import Generator, Iterable, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
import torch

from notecoder.common.columns import Numbers
from notecoder.generation.decoding.key_values import KeyValues

#: The mask and the attention scores of a pass grow with this times the length of the cache.
_TOKENS_PER_PASS = 512
_UNREAD = -1
T = TypeVar("T")


class Path:
    """A sequence of tokens. Those of one session that start alike share their start."""

    __slots__ = ("children", "length", "parent", "place", "token")

    def __init__(self, parent: "Path | None" = None, token: int = -1, length: int = 0) -> None:
        self.parent, self.token, self.length = parent, token, length
        self.children: dict[int, Path] = {}
        #: Of its last token, in the cache.
        self.place = _UNREAD

    def then(self, tokens: Iterable[int]) -> "Path":
        path = self
        for token in tokens:
            if token not in path.children:
                path.children[token] = Path(path, token, path.length + 1)
            path = path.children[token]
        return path

    def upwards(self) -> Generator["Path"]:
        path = self
        while path.parent is not None:
            yield path
            path = path.parent

    def tokens(self) -> list[int]:
        """Those after the session's prefix."""
        return [path.token for path in self.upwards()][::-1]


#: Work that needs the model. It yields paths, and is sent `Session.read` of them.
Steps: TypeAlias = Generator[list[Path], Numbers, T]


class Session(Protocol):
    #: Stands for the prefix.
    root: Path

    def read(self, paths: Sequence[Path]) -> Numbers:
        """Log probabilities of the token after each path: [paths, vocabulary]."""
        ...


def _log_probabilities(logits: torch.Tensor) -> Numbers:
    return logits.float().log_softmax(-1).cpu().numpy()


class TreeSession:
    """Lays the tree's tokens end to end, with no padding. A token sees only its ancestors."""

    def __init__(self, network: Any) -> None:
        self.root = Path()
        self._network = network
        self._cache = KeyValues()
        self._positions = np.empty(0, np.int64)
        #: The path that each place of the cache holds, after the prefix.
        self._held: list[Path | None] = []
        self._tidied_at = 0
        # transformers is renaming this argument, model by model.
        renamed = "cache" in inspect.signature(network.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"

    def read_prefix(self, tokens: Sequence[int]) -> None:
        if tokens:
            self.read([self.root.then(tokens)])
        self.root, self._held = Path(length=len(tokens)), []

    @torch.inference_mode()
    def fork(self) -> "TreeSession":
        """A session that has read this one's prefix, and no more."""
        twin = copy.copy(self)
        twin.root, twin._held = Path(length=self.root.length), []
        twin._cache = copy.deepcopy(self._cache)
        return twin

    @torch.inference_mode()
    def read(self, paths: Sequence[Path]) -> Numbers:
        wanted = dict.fromkeys(paths)
        if len(self._held) > 2 * self._tidied_at + _TOKENS_PER_PASS:
            self._keep_only(wanted)
        unread: dict[Path, None] = {}
        for path in wanted:
            # Logits are not kept, so a path that was read is read again for them.
            chain = []
            for above in path.upwards():
                if above in unread or (above.place != _UNREAD and above not in wanted):
                    break
                chain.append(above)
            unread |= dict.fromkeys(reversed(chain))
        order = sorted(unread, key=lambda path: path.length)
        answers: dict[Path, Numbers] = {}
        for first in range(0, len(order), _TOKENS_PER_PASS):
            chunk = order[first : first + _TOKENS_PER_PASS]
            asked = [at for at, path in enumerate(chunk) if path in wanted]
            rows = self._forward(chunk, asked or [0])
            answers |= zip((chunk[at] for at in asked), rows, strict=False)
        return np.stack([answers[path] for path in paths])

    def _forward(self, chunk: list[Path], asked: list[int]) -> Numbers:
        device, positions = self._network.device, [path.length - 1 for path in chunk]
        self._positions = np.append(self._positions, positions)
        logits = self._network(
            input_ids=torch.tensor([[path.token for path in chunk]], device=device),
            position_ids=torch.tensor([positions], device=device),
            attention_mask=self._masks(self._place(chunk)),
            logits_to_keep=torch.tensor(asked, device=device),
            use_cache=True,
            **{self._cache_argument: self._cache},
        ).logits[0]  # [asked, vocabulary]
        return _log_probabilities(logits)

    def _place(self, chunk: list[Path]) -> Numbers:
        """Give each token a place, and tell what it sees: [new tokens, cached + new tokens]."""
        prefix, first = self.root.length, len(self._positions) - len(chunk)
        seen = np.zeros((len(chunk), len(self._positions)), bool)
        seen[:, :prefix] = True
        for row, path in enumerate(chunk):
            if path.place != _UNREAD:
                self._held[path.place - prefix] = None
            path.place = first + row
            self._held.append(path)
            assert path.parent is not None
            if path.parent.place >= first:
                seen[row] = seen[path.parent.place - first]
            else:
                seen[row, [above.place for above in path.parent.upwards()]] = True
            seen[row, path.place] = True
        return seen

    def _masks(self, seen: Numbers) -> torch.Tensor | dict[str, torch.Tensor]:
        config = self._network.config.get_text_config()
        window, kinds = (
            getattr(config, "sliding_window", None),
            getattr(config, "layer_types", None),
        )
        if not window or (kinds and "sliding_attention" not in kinds):
            return self._additive(seen)
        near = self._positions[-len(seen) :, None] - self._positions < window
        sliding = self._additive(seen & near)
        both = {"full_attention": self._additive(seen), "sliding_attention": sliding}
        return both if kinds else sliding

    def _additive(self, seen: Numbers) -> torch.Tensor:
        hidden, dtype = torch.from_numpy(~seen).to(self._network.device), self._network.dtype
        mask = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min)
        return mask[None, None]

    def _keep_only(self, wanted: Iterable[Path]) -> None:
        """Drop finished rows and lost beams, so that attention costs what the live ones need."""
        live: set[Path] = set()
        for path in wanted:
            for above in path.upwards():
                if above in live:
                    break
                live.add(above)
        prefix, kept = self.root.length, list[Path]()
        places = list(range(prefix))
        for held in filter(None, self._held):
            assert held.parent is not None
            if held in live:
                places.append(held.place)
                held.place = prefix + len(kept)
                kept.append(held)
            else:
                held.place = _UNREAD
                held.parent.children.pop(held.token, None)
        self._cache.keep(places)
        self._held, self._positions, self._tidied_at = [*kept], self._positions[places], len(kept)


class PlainSession:
    """One ordinary forward pass per path: slow, but right for any causal model."""

    def __init__(self, network: Any, prefix: Sequence[int]) -> None:
        self.root = Path(length=len(prefix))
        self._network = network
        self._prefix = prefix

    @torch.inference_mode()
    def read(self, paths: Sequence[Path]) -> Numbers:
        wanted, answers = set(paths), {}
        for path in sorted(paths, key=lambda path: -path.length):
            if path not in answers:
                tokens = torch.tensor(
                    [[*self._prefix, *path.tokens()]], device=self._network.device
                )
                logits = self._network(tokens).logits[0]
                for above in wanted.intersection(path.upwards()):
                    answers[above] = _log_probabilities(logits[above.length - 1])
        return np.stack([answers[path] for path in paths])
