"""Each suite's share of HL7's terminology test cases that `notecoder serve` passes.

Usage: python benchmarks/tx_cases.py TX_TESTS_ARCHIVE [SUITE...]. Named suites list their failures.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import tx_cases
from support.commands import serving


def main() -> None:
    archive, *detailed = sys.argv[1:]
    with tempfile.TemporaryDirectory() as home, serving(home) as client:
        results = tx_cases.run(tx_cases.load(archive), client)
    for suite, outcomes in results.items():
        failed = {name: cause for name, cause in outcomes.items() if cause}
        print(f"| {suite} | {len(outcomes) - len(failed)} of {len(outcomes)} |")
        for name, cause in failed.items() if suite in detailed else ():
            print(f"    {name}: {cause}")


if __name__ == "__main__":
    main()
