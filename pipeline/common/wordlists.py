"""Word lists kept beside the logic that uses them.

A list file has `[section]` lines, each followed by entries. Entries are separated by commas or
line ends. In a table, a line reads `spelling, spelling = meaning`.
"""

from pathlib import Path


class WordLists:
    def __init__(self, beside: str) -> None:
        """Reads the file that is named like the module `beside`."""
        self.text = Path(beside).with_suffix(".txt").read_text(encoding="utf-8")
        self._sections: dict[str, list[str]] = {}
        lines: list[str] = []
        for line in map(str.strip, self.text.splitlines()):
            if line.startswith("[") and line.endswith("]"):
                lines = self._sections.setdefault(line[1:-1], [])
            elif line and not line.startswith("#"):
                lines.append(line)

    @property
    def sections(self) -> list[str]:
        return list(self._sections)

    def lines(self, section: str) -> list[str]:
        return self._sections[section]

    def entries(self, section: str) -> list[str]:
        return [entry for line in self._sections[section] for entry in _split(line)]

    def table(self, section: str) -> dict[str, str]:
        rows = (line.partition(" = ") for line in self._sections[section])
        return {key: meaning.strip() for keys, _, meaning in rows for key in _split(keys)}


def _split(line: str) -> list[str]:
    return [entry.strip() for entry in line.split(",") if entry.strip()]
