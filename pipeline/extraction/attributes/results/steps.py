"""The words and signs that lead from one value to the next, and what they say of it."""

from notecoder.common.wordlists import WordLists

_LISTS = WordLists(__file__)
_GOES_ON = frozenset(_LISTS.entries("goes on"))
LINKS = frozenset(_LISTS.entries("links")) | _GOES_ON
_CHANGES = frozenset(_LISTS.entries("a change"))
_OF_A_DATE = frozenset(_LISTS.entries("before a date"))
ARROW = "→"
_KEPT = 30


class Steps:
    """In lower case, since the last value or its time."""

    def __init__(self) -> None:
        self._tokens: list[str] = []

    def add(self, token: str) -> None:
        self._tokens.append(token.casefold())
        # So many words end any result, and what lies between the first and the last adds nothing.
        if len(self._tokens) > _KEPT:
            del self._tokens[1]

    def clear(self) -> None:
        self._tokens.clear()

    def has(self, *tokens: str) -> bool:
        return any(each in self._tokens for each in tokens)

    @property
    def last(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    @property
    def words(self) -> list[str]:
        return [each for each in self._tokens if each[0].isalpha()]

    @property
    def foreign(self) -> int:
        """How many words may be about something else."""
        return sum(word not in LINKS for word in self.words)

    @property
    def clause(self) -> list[str]:
        """The words since the last comma or bracket."""
        cut = max((at for at, each in enumerate(self._tokens) if each in ",;("), default=0)
        return [each for each in self._tokens[cut:] if each[0].isalpha()]

    @property
    def is_one_item(self) -> bool:
        return not self.has(",", ";", "\n", ARROW)

    @property
    def goes_on(self) -> bool:
        return bool(_GOES_ON.intersection(self.clause))

    @property
    def is_a_change(self) -> bool:
        """As before the 3 of "up 3 kg"."""
        return self.last in ("up", "down") or bool(_CHANGES.intersection(self.words[-3:]))

    @property
    def announces_date(self) -> bool:
        return self.has(*_OF_A_DATE)
