"""Published examples, and two random changes to each."""

import time
from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from verdicts import judged, tally

from support import engines, published
from support.guides import Guide
from support.walks import beyond_a_grammar

_CHANGES_EACH = 2


class Case(NamedTuple):
    example: str
    change: str | None
    resource: dict
    file: object
    errors: list


@cache
def _cases(name, scratch):
    guide = Guide(name, scratch / "home")
    cases = [(key, None, each) for key, each in guide.examples.items()]
    cases += [
        (key, *change)
        for key, each in guide.examples.items()
        for change in published.mutations(each, _CHANGES_EACH, key)
    ]
    verdicts = zip(cases, *judged([each for _, _, each in cases], guide, scratch), strict=True)
    return guide, [Case(*case, file, errors) for case, file, errors in verdicts]


def run_grammars(scratch):
    counts, kinds = Counter(), defaultdict(list)
    for guide, cases in (_cases(name, scratch) for name in published.GUIDES):
        valid = {case.example for case in cases if not (case.change or case.errors)}
        for case in (each for each in cases if each.example in valid):
            group = "broken" if case.errors else "harmless changes" if case.change else "examples"
            accepted = guide.accepts(case.resource)
            counts.update([group, f"{group} accepted"][: 1 + accepted])
            if accepted and case.errors:
                kind = all(map(beyond_a_grammar, case.errors)) and beyond_a_grammar(case.errors[0])
                kinds[f"accepted, {kind or case.errors[0].kind}"].append(
                    f"{case.file} {case.errors[0].text}"
                )
            elif not (accepted or case.errors):
                kinds[f"{group} rejected"].append(f"{case.file} {case.example}")
    print(dict(counts))
    tally("differences", kinds)


def run_validator(scratch):
    total, kinds = 0, defaultdict(list)
    for guide, cases in (_cases(name, scratch) for name in published.GUIDES):
        total += len(cases)
        for case, ours in zip(cases, guide.errors([each.file for each in cases]), strict=True):
            if case.errors and not ours:
                kinds[f"HL7's alone, {case.errors[0].kind[:45]}"].append(
                    f"{case.file} {case.errors[0].text}"
                )
            elif ours and not case.errors:
                kinds[f"ours alone, {ours[0].finding.verdict}"].append(
                    f"{case.file} {ours[0].finding.message}"
                )
    differing = sum(map(len, kinds.values()))
    tally(f"{1 - differing / total:.1%} of {total} agree; the {differing} others", kinds)


def run_exports(scratch):
    """Each example, and each change to it, under its first profile."""
    for engine, load in engines.ENGINES.items():
        count, loaded, differing, started = 0, 0, defaultdict(list), time.perf_counter()
        for guide, cases in (_cases(name, scratch) for name in published.GUIDES):
            groups = defaultdict(list, {(profile, False): [] for profile in guide.profiles()})
            for case in cases:
                groups[guide.profiles_of(case.resource)[0], "contained" in case.resource].append(
                    case
                )
            for (profile, contained), own in groups.items():
                grammar = guide.grammar(profile, contained)
                try:
                    theirs, loaded = load(grammar), loaded + 1
                except AssertionError as error:
                    differing["not loaded"].append(f"{profile.name} {contained=} {error}"[:120])
                    continue
                for case in own:
                    count += 1
                    if theirs(case.resource) != (ours := guide.accepts(case.resource, grammar)):
                        differing[f"{profile.name}, {'we' if ours else 'it'} alone accept"].append(
                            f"{case.file} {case.change}"
                        )
        seconds = time.perf_counter() - started
        tally(
            f"{engine}: {loaded} grammars, {count} cases, {seconds:.0f} s; differences", differing
        )
