"""What `notecoder code` says, and offers, when a run leaves drugs without an RxNorm code."""

import sys
from typing import TYPE_CHECKING

from notecoder.cli.console import COULD_NOT_RUN, say, tell
from notecoder.cli.terms_import import fetch_each

if TYPE_CHECKING:
    from notecoder.batches.outputs.report import Report

_RELEASES = {
    "rxnorm": "RxNorm (NLM)",
    "cvx": "CVX (CDC)",
    "icd10cm": "ICD-10-CM with its index (CDC)",
}


def tell_of_drugs(report: "Report") -> None:
    if uncoded := _uncoded(report):
        why = " They are drug classes, misspelt, or not in the RxNorm release that you imported."
        tell(f"Drugs with no code: {uncoded}.{'' if _is_shipped(report, 'rxnorm') else why}")
    if report.drugs_with_a_unii:
        tell(f"Drugs with a UNII in place of an RxNorm code: {report.drugs_with_a_unii}.")
    if _would_gain(report):
        tell(
            "The shipped RxNorm is a starter set. For the current prescribable release, "
            "which needs no account, run: notecoder terms fetch rxnorm. "
            "With no network, download it elsewhere and run: notecoder terms import PATH"
        )


def fetched_when_offered(report: "Report") -> bool:
    """Whether a person at a terminal said yes, and a release came."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    if not (_would_gain(report) and all(each and each.isatty() for each in streams)):
        return False
    # A release that the user imported is theirs to replace.
    names = [name for name in _RELEASES if _is_shipped(report, name)]
    releases = ", ".join(_RELEASES[name] for name in names)
    say(f"Download these, and code again: {releases}? Nothing of your notes is sent. [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        return False
    return any(status != COULD_NOT_RUN for status in fetch_each(names).values())


def _would_gain(report: "Report") -> bool:
    return bool(_uncoded(report) or report.drugs_with_a_unii) and _is_shipped(report, "rxnorm")


def _uncoded(report: "Report") -> int:
    drugs = (counts for name, counts in report.by_resource_type.items() if "Medication" in name)
    return sum(counts.facts - counts.coded for counts in drugs)


def _is_shipped(report: "Report", name: str) -> bool:
    stores = report.versions["terminologies"]
    return any(store["name"] == name and store["shipped"] for store in stores)
