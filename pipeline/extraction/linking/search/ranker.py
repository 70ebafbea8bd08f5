"""A small network that scores each candidate against giving no code."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from notecoder.common.columns import Numbers
from notecoder.extraction.linking.search.embedding import SHIPPED

_FILE = "ranker.safetensors"


class Ranker(NamedTuple):
    """One layer reads each wording's traits, and another the most that any wording gave."""

    first: Numbers
    first_bias: Numbers
    second: Numbers
    second_bias: Numbers
    last: Numbers
    last_bias: Numbers

    def __call__(self, traits: Numbers) -> Numbers:
        """For each concept, the log odds that it is the code, and that it then says it all."""
        of_wordings = np.maximum(traits @ self.first.T + self.first_bias, 0)
        of_concepts = np.maximum(of_wordings.max(1) @ self.second.T + self.second_bias, 0)
        odds: Numbers = of_concepts @ self.last.T + self.last_bias
        return odds

    def save(self, folder: Path) -> None:
        save_file(self._asdict(), folder / _FILE)


@cache
def shipped_ranker() -> Ranker:
    return Ranker(**load_file(SHIPPED / _FILE))
