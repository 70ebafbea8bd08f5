"""Which of a note's facts are those that it was sent with before."""

from collections.abc import Callable, Mapping, Sequence

from notecoder.common.json import Json
from notecoder.ehr.sending.canonical import Canonical, canonical_forms_of
from notecoder.ehr.sending.digests import gist_of
from notecoder.ehr.sending.matching import is_one_concept
from notecoder.ehr.sending.receipts import Receipt


def paired(facts: Mapping[str, Json], receipts: Sequence[Receipt]) -> dict[str, Receipt]:
    """By a fact's URL. An amended note's facts all have new URLs, so they are told by content."""
    canonical_forms = {url: canonical_forms_of(fact)[0] for url, fact in facts.items()}
    gists = {url: gist_of(fact) for url, fact in facts.items()}
    tests: list[Callable[[str, Receipt], bool]] = [
        lambda url, receipt: url == receipt.url,
        lambda url, receipt: gists[url] == receipt.gist,
        lambda url, receipt: is_of_one_thing(
            canonical_forms[url], receipt.canonical, with_amount=True
        ),
        lambda url, receipt: is_of_one_thing(canonical_forms[url], receipt.canonical),
    ]
    pairs: dict[str, Receipt] = {}
    free = list(receipts)
    for test in tests:
        for url in (url for url in facts if url not in pairs):
            if (
                at := next((at for at, each in enumerate(free) if test(url, each)), None)
            ) is not None:
                pairs[url] = free.pop(at)
    return pairs


def is_of_one_thing(new: Canonical, old: Canonical | None, with_amount: bool = False) -> bool:
    return (
        old is not None
        and (new.resource_type, new.sides) == (old.resource_type, old.sides)
        and (new.codes[:1] == old.codes[:1] or not (new.codes and old.codes))
        and is_one_concept(new, old)
        and (new.amount == old.amount or not with_amount)
    )
