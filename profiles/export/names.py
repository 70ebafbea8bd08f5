"""Names for a grammar's rules that every format takes."""

import re

from notecoder.profiles.grammar.nodes import Grammar, rules_used

_LONGEST = 60


def plain_name(rule: str, taken: set[str]) -> str:
    """Adds the name to `taken`. Lark's names have no capitals, so case tells none apart."""
    words = re.findall(r"[A-Za-z0-9]+", re.sub(r"\|[^(]*|.*/", "", rule))
    stem = "-".join(words)[:_LONGEST].lstrip("0123456789-").rstrip("-") or "rule"
    name, count = stem, 1
    while name.lower() in taken:
        name = f"{stem}-{(count := count + 1)}"
    taken.add(name.lower())
    return name


def rule_names(grammar: Grammar) -> dict[str, str]:
    taken: set[str] = set()
    return {rule: plain_name(rule, taken) for rule in rules_used(grammar)}
