"""Trains the ranker on the linked wordings of the training notes, against what the searches find.

Each wording is searched for in an index that lacks it, as a new one would be.
"""

import pickle
import zlib
from typing import NamedTuple

import numpy as np
import torch
from corpora import SCRATCH, row
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from notecoder.common.columns import Columns
from notecoder.extraction.linking import wordings
from notecoder.extraction.linking.phrases import by_words
from notecoder.extraction.linking.search.concepts import ConceptSearch
from notecoder.extraction.linking.search.embedding import SHIPPED, shipped_embedding
from notecoder.extraction.linking.search.index import WordingIndex, fill_index
from notecoder.extraction.linking.search.indexes import shipped_wordings
from notecoder.extraction.linking.search.ranker import Ranker
from notecoder.extraction.linking.search.traits import traits_of
from notecoder.extraction.linking.wordings import Source, Wording

FOLDS, _HIDDEN, _EPOCHS, _BATCH = 6, 48, 14, 32
_CASES = SCRATCH / "ranker-cases.pickle"


class Case(NamedTuple):
    wording: Wording
    table: str
    #: The code and the name of each concept that was found.
    found: list[tuple[str, str]]
    traits: np.ndarray

    @property
    def answer(self):
        """0 for no code, as where the search missed the concept, or else its place from 1."""
        codes = [code for code, _ in self.found]
        return codes.index(self.wording.code) + 1 if self.wording.code in codes else 0


def fold_of(wording):
    return zlib.crc32(wording.text.encode()) % FOLDS


def _found(lexicon, table, fold):
    kept = (w for w in shipped_wordings(table) if w.source != Source.LINKED or fold_of(w) != fold)
    fill_index(columns := Columns(), kept, shipped_embedding())
    search = ConceptSearch(WordingIndex(columns), shipped_embedding(), None)
    value_set = getattr(lexicon, table)
    for wording in (each for each in wordings.linked(table) if fold_of(each) == fold):
        exact = by_words(wording.text, value_set, None, search.link_of)
        matches, compared = search.pool(wording.text, value_set, exact)
        if matches:
            found = [(each.concept.code, each.term) for each in matches]
            yield Case(
                wording, table, found, traits_of(wording.text, compared, shipped_embedding())
            )


def saved_cases():
    """Those of the last `fit-ranker`."""
    return pickle.loads(_CASES.read_bytes())


def fitted(cases):
    torch.manual_seed(0)
    layers = [nn.Linear(cases[0].traits.shape[-1], _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN)]
    first, second, last = network = nn.ModuleList([*layers, nn.Linear(_HIDDEN, 2)])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    batches = [b for _ in range(_EPOCHS) for b in torch.randperm(len(cases)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=len(batches))
    for places in batches:
        batch = [cases[at] for at in places.tolist()]
        traits = pad_sequence([torch.from_numpy(each.traits) for each in batch], batch_first=True)
        odds = last(second(first(traits).relu().amax(2)).relu())  # [cases, concepts, 2]
        absent = torch.arange(odds.shape[1]) >= torch.tensor([len(c.found) for c in batch])[:, None]
        choices = nn.functional.pad(odds[..., 0].masked_fill(absent, -1e4), (1, 0))
        answers = torch.tensor([each.answer for each in batch])
        says_all = odds[torch.arange(len(batch)), answers - 1, 1]
        is_same = torch.tensor([float(not each.wording.narrower) for each in batch])
        of_relation = binary_cross_entropy_with_logits(says_all, is_same, (answers > 0).float())
        (cross_entropy(choices, answers) + of_relation).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return Ranker(*(each.detach().numpy() for each in network.parameters()))


def _report(name, cases, ranker):
    odds = [ranker(each.traits)[:, 0] for each in cases]
    coded = [(c, o) for c, o in zip(cases, odds, strict=True) if c.wording.code]
    places = np.array([(o > o[c.answer - 1]).sum() if c.answer else 99 for c, o in coded])
    given = [
        c.found[o.argmax()][0] if o.max() > 0 else "" for c, o in zip(cases, odds, strict=True)
    ]
    right = np.array([code == c.wording.code for code, c in zip(given, cases, strict=True)])
    shares = (places < 1, places < 10, places < 99, right, ~right & np.array(given, bool))
    row(name, len(cases), *(f"{each.mean():.3f}" for each in shares))


def run(setting):
    tables = ("problems", "procedures")
    cases = [c for t in tables for fold in range(FOLDS) for c in _found(setting.lexicon, t, fold)]
    _CASES.write_bytes(pickle.dumps(cases))
    ranker = fitted([each for each in cases if fold_of(each.wording)])
    row("held out", "wordings", "first", "among ten", "found", "right answer", "wrong code")
    for table in tables:
        _report(table, [c for c in cases if c.table == table and not fold_of(c.wording)], ranker)
    fitted(cases).save(SHIPPED.resolve())
