"""A run's summary for Prefect: counts and shares, with no id, file name, code or text."""

from collections.abc import Mapping

from prefect.artifacts import create_markdown_artifact

from notecoder.batches.outputs.report import Report

_FIGURES = ("facts_per_note", "share_in_review", "share_with_no_code", "mean_confidence")


def publish(key: str, *parts: str) -> None:
    create_markdown_artifact("\n\n".join(parts), key)


def table(title: str, rows: Mapping[str, object], *headings: str) -> str:
    lines = [f"| {title} | {' | '.join(headings or ['count'])} |"]
    lines.append("|---" * (1 + max(1, len(headings))) + "|")
    return "\n".join(lines + [f"| {name} | {value} |" for name, value in rows.items()])


def publish_coding(report: Report) -> None:
    notes = {
        "seen": report.notes_seen,
        "coded": report.notes_coded,
        "of those, unchanged": report.notes_unchanged,
        "failed": report.notes_failed,
        **{f"skipped: {reason}": count for reason, count in report.notes_skipped.items()},
    }
    facts, drift = report.meaning, report.drift
    figures = {name: getattr(facts, name) for name in _FIGURES if facts}
    for name, share in facts.share_by_resource_type.items() if facts else ():
        figures[f"share_of_{name}"] = share

    def change(name: str) -> str:
        if drift is None:
            return "no earlier run"
        return f"{drift.changes[name]:+g}{' **notable**' * (name in drift.notable)}"

    names = {**figures, **(drift.changes if drift else {})}
    rows = {name.replace("_", " "): f"{figures.get(name, 0):g} | {change(name)}" for name in names}
    publish(
        "notecoder-coding",
        "## Notes",
        table("notes", notes),
        "## Meaning",
        table("facts", rows, "this run", "change"),
    )
