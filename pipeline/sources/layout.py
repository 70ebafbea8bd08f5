"""Marked-up text to plain lines, laid out as a typist would."""

from notecoder.extraction.note import MAX_CHARACTERS, NoteError


class Lines:
    """Takes words and breaks."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._size = 0
        self._gap = ""
        self._bullet = False
        self.has_table = False

    def write(self, text: str, verbatim: bool = False) -> None:
        self._size += len(text.strip())
        if self._size > 3 * MAX_CHARACTERS:
            raise NoteError(f"too long: the limit is {MAX_CHARACTERS:,} characters")
        words = text if verbatim else " ".join(text.split())
        if not verbatim and text[:1].isspace():
            self._gap = self._gap or " "
        if words:
            self._parts += [self._gap if self._parts else "", "- " * self._bullet, words]
            self._gap = " " if not verbatim and text[-1].isspace() else ""
            self._bullet = False

    def write_lines(self, text: str) -> None:
        self.end_line()
        self.write(text, verbatim=True)
        self.end_line()

    def end_line(self) -> None:
        if self._gap != "\n\n":
            self._gap = "\n"

    def end_paragraph(self) -> None:
        self._gap = "\n\n"

    def start_item(self) -> None:
        self.end_line()
        self._bullet = True

    def end_item(self) -> None:
        self.end_line()
        self._bullet = False

    def last_line(self) -> str:
        return "".join(self._parts[-30:]).rstrip().rpartition("\n")[2]

    def text(self) -> str:
        return "".join(self._parts)
