"""Scores the filling of forms against the model-labelled pairs beside this file.

python benchmarks/prior_auth {tuning,held-out} [--show] [--model NAME [--backend KIND --server URL]]
"""

import argparse
import datetime
import json
import sys
import tarfile
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from notecoder.apps.prior_auth.answers import Source
from notecoder.apps.prior_auth.filling import fill
from notecoder.apps.prior_auth.form_answers import FormAnswers, lines_of
from notecoder.apps.prior_auth.questionnaire import read_form
from notecoder.common.defaults import default_home
from notecoder.extraction.lexicon import Lexicon
from notecoder.terminologies.catalog import Catalog
from support import SHARED

HERE = Path(__file__).parent


def source_of(number, note):
    text = note.get("text") or (SHARED / f"corpora/aci-bench/notes/{note['aci']}.txt").read_text()
    return Source(note=str(number), date=note.get("date"), text=text)


def is_right(answer, expected):
    value = answer.value.value
    if isinstance(value, dict):
        value = value.get("value", value.get("code"))
    if isinstance(value, str) and answer.value.key == "valueString":
        return any(str(each).casefold() in value.casefold() for each in expected)
    return any(Decimal(str(e)) == value if isinstance(e, float) else e == value for e in expected)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("split", choices=("tuning", "held-out"))
    parser.add_argument("--show", action="store_true", help="print each miss")
    parser.add_argument("--every", type=int, default=1, help="take each nth pair")
    for name in ("model", "backend", "server"):
        parser.add_argument(f"--{name}")
    arguments = parser.parse_args()
    catalog, counts, engine = Catalog(default_home()), Counter(), None
    lexicon = Lexicon(catalog)
    if arguments.model:
        from notecoder.apps.prior_auth.by_model import ModelReader
        from notecoder.generation import Decoding, Engine, Server

        server = arguments.backend and Server(arguments.backend, arguments.server)
        engine = Engine(arguments.model, server=server)
    pairs = list(map(json.loads, (HERE / f"{arguments.split}.jsonl").open()))[:: arguments.every]
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(SHARED / "fhir/questionnaires.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
        for pair in pairs:
            name = pair["form"].replace("shared:", f"{scratch}/questionnaires/")
            form = read_form(HERE / name, catalog.registry)
            sources = [source_of(*each) for each in enumerate(pair["notes"])]
            model = engine and ModelReader(engine, Decoding(max_tokens=200), form, sources)
            found = fill(form, sources, lexicon, {}, model)
            form_answers = FormAnswers(
                form=form,
                sources=sources,
                patient=None,
                authored=datetime.datetime.now(),
                found=found,
            )
            for line in (
                each for each in lines_of(form_answers) if each.item.link_id in pair["answers"]
            ):
                expected = pair["answers"][line.item.link_id]
                right = bool(expected and line.answers) and all(
                    is_right(e, expected) for e in line.answers
                )
                counts.update(
                    answerable=bool(expected),
                    others=not expected,
                    given=bool(line.answers),
                    right=right,
                    answered=bool(expected and line.answers),
                    left=not (expected or line.answers),
                )
                if arguments.show and not right and (expected or line.answers):
                    given = [(each.value.label, each.quote[:150]) for each in line.answers]
                    print(pair["id"], line.item.text[:70], expected, given)
    print(f"{len(pairs)} pairs")
    for name, part, whole in (
        ("given answers that are right", "right", "given"),
        ("answerable questions answered", "answered", "answerable"),
        ("other questions left empty", "left", "others"),
    ):
        print(
            f"{name}: {counts[part]} of {counts[whole]}, {counts[part] / max(1, counts[whole]):.1%}"
        )


main()
