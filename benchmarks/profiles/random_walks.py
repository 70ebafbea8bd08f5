"""Random walks through the grammar of every resource type and profile."""

import time
from collections import defaultdict

from verdicts import judged, tally

from notecoder.profiles.grammar.compiler import Compiler
from notecoder.profiles.grammar.nodes import rules_used
from support import published
from support.guides import Guide
from support.walks import beyond_a_grammar, walks_of

_EACH = 8


def run(scratch):
    for name in published.GUIDES:
        guide, kinds = Guide(name, scratch / "home"), defaultdict(list)
        started, compiler = time.perf_counter(), Compiler(guide.definitions)
        for profile in guide.profiles():
            rules_used(compiler.grammar(profile))
        print(f"{name}: {len(guide.profiles())} compiled in {time.perf_counter() - started:.1f} s")
        files, errors = judged(walks_of(guide, _EACH), guide, scratch)
        for file, found in zip(files, errors, strict=True):
            for kind, error in {beyond_a_grammar(e) or f"FAULT {e.kind}": e for e in found}.items():
                kinds[kind].append(f"{file} {error.place} {error.text}")
        for file, found in zip(files, guide.errors(files, whole=False), strict=True):
            for report in found[:1]:
                kinds["FAULT: a code that our stores reject"].append(
                    f"{file} {report.finding.message}"
                )
        tally(f"of {len(files)} walks, those with each kind of error", kinds)
