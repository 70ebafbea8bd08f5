"""Accuracy on public corpora and on model-labelled visit notes, beside peers.

python benchmarks/accuracy [STEP...] [--tuning] [--model NAME] [--reader FOLDER]
"""

import argparse
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))

import calibrate
import choices
import codiesp
import context
import details
import linking
import reading
import visits

from notecoder import Coder
from notecoder.common.defaults import DEFAULT_MODEL, default_home
from notecoder.extraction.layout.document import lay_out
from notecoder.extraction.lexicon import Lexicon
from notecoder.terminologies.catalog import Catalog

STEPS = {
    "reading": reading.run,
    "negex": reading.run_negex,
    "layouts": reading.run_layouts,
    "wordings": reading.run_wordings,
    "negation": context.run,
    "diseases": linking.run_diseases,
    "lay": linking.run_lay_wording,
    "names": linking.run_names,
    "values": details.run_values,
    "dosages": details.run_dosages,
    "codiesp": codiesp.run,
    "visits": visits.run,
    "peers": visits.run_peers,
    "arms": visits.run_arms,
    "choices": choices.run,
    "adapter": choices.run_adapter,
}


@dataclass
class Setting:
    tuning: bool
    model: str
    reader: str | None

    @cached_property
    def catalog(self):
        return Catalog(default_home())

    @cached_property
    def lexicon(self):
        return Lexicon(self.catalog)

    @cached_property
    def coder(self):
        return Coder(self.model, reader=self.reader)

    def mentions(self, text):
        return self.coder.tagger.read([lay_out(text)])[0].mentions

    def error(self, *parts):
        """Errors in the reported parts are never shown, so that nothing is tuned on them."""
        if self.tuning:
            print("   ", " ".join(" ".join(map(str, parts)).split()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"{', '.join(STEPS)}; or calibrate")
    parser.add_argument(
        "--tuning", action="store_true", help="score the tuning parts, and list errors"
    )
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--reader", help="a folder that `notecoder train` wrote")
    arguments = parser.parse_args()
    setting = Setting(arguments.tuning, arguments.model, arguments.reader)
    for step in arguments.steps or STEPS:
        print(f"\n{step}")
        (STEPS | {"calibrate": calibrate.run})[step](setting)


main()
