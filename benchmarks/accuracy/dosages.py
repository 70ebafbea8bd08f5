"""Drug details in PHEE's sentences."""

from collections import Counter

from corpora import records, row, share

from notecoder.extraction.mention import Kind

_PHEE = {"Dosage": "dose", "Route": "route", "Freq": "timing", "Duration": "duration"}


def run_dosages(setting):
    counts = []
    for record in records("phee", setting.tuning):
        drugs = [m for m in setting.mentions(record["text"]) if m.kind is Kind.DRUG]
        counts.append(Counter())
        for labelled in record["mentions"]:
            (start, end), kind = labelled["spans"][0], labelled["type"]
            if kind in ("Dosage", "Duration") and not any(map(str.isdigit, labelled["text"])):
                continue
            holders = [drug for drug in drugs if drug.span[0] < end and start < drug.span[1]]
            found = any(
                kind == "Drug" or getattr(drug.dosage, _PHEE[kind], None) for drug in holders
            )
            counts[-1].update({kind: 1, f"{kind} found": found})
            if not found:
                setting.error(kind, labelled["text"], record["text"][max(0, start - 50) : end + 50])
    for kind in ("Drug", *_PHEE):
        score = share(counts, f"{kind} found", kind)
        row(f"PHEE: {kind.lower()} found", score, score.size)
