"""Grammars and validation, beside HL7's validator and other engines.

python benchmarks/profiles SCRATCH [STEP...]
"""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))

import comparisons
import notes
import random_walks

STEPS = {
    "walks": random_walks.run,
    "grammars": comparisons.run_grammars,
    "validator": comparisons.run_validator,
    "exports": comparisons.run_exports,
    "notes": notes.run,
    "speed": notes.run_speed,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="a folder for cases and HL7's verdicts")
    parser.add_argument("steps", nargs="*", help=", ".join(STEPS))
    arguments = parser.parse_args()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    for step in arguments.steps or STEPS:
        print(f"\n{step}", flush=True)
        STEPS[step](arguments.scratch.absolute())


main()
