"""Each case report's set of ICD-10-CM codes."""

from collections import Counter

from corpora import f1, records, row

#: Of the tuning part, which is twice the size of the reported one.
_TUNING_EVERY = 5


def run(setting):
    counts, missed, wrong = [], Counter(), Counter()
    for record in records("codiesp", setting.tuning)[:: _TUNING_EVERY if setting.tuning else 1]:
        facts = {
            fact.icd10cm: fact for fact in setting.coder.code(record["text"]).facts if fact.icd10cm
        }
        gold = {code["code"] for code in record["codes"]}
        counts.append(Counter())
        for group, length in (("codes", None), ("categories", 3)):
            found, wanted = ({code[:length] for code in codes} for codes in (facts, gold))
            sizes = {"found": len(found), "gold": len(wanted)}
            sizes |= dict.fromkeys(("found right", "gold right"), len(found & wanted))
            counts[-1].update({f"{group} {name}": size for name, size in sizes.items()})
        missed.update(gold - facts.keys())
        wrong.update((code, facts[code].text.lower()) for code in facts.keys() - gold)
    row("CodiEsp", "precision", "recall", "micro-F1", "gold codes")
    for group in ("codes", "categories"):
        scores = f1(counts, group)
        row(group, *scores.values(), scores["F1"].size)
    store = setting.catalog.store("icd10cm")
    for code, count in missed.most_common(70):
        setting.error(
            "missed", count, code, (concept := store.lookup(code)) and concept.display[:60]
        )
    for (code, text), count in wrong.most_common(90):
        setting.error("wrong", count, text, "->", code, store.lookup(code).display[:60])
