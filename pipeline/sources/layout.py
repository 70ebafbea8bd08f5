"""Marked-up text to plain lines, laid out as a typist would."""

import re
from itertools import zip_longest

from notecoder.extraction.layout.sections import section_of
from notecoder.extraction.note import MAX_CHARACTERS, NoteError

#: Of the separators tried, a row is read best with this one.
_CELL_GAP = " - "
_TICK = re.compile(r"[xX✓✔☑☒]|\[x\]")
_UNIT = re.compile(r"%|[a-zµ]*/[a-z]\w*", re.IGNORECASE)
#: A longer cell holds prose: the table is there for the page's layout.
_LONGEST_CELL = 300


class Lines:
    """Takes words and breaks. A table's row becomes one item of a list."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._size = 0
        self._gap = ""
        self._bullet = False
        self._cells: list[Lines] | None = None
        self._is_head = False
        self._head: list[str] = []
        self._has_rows = False

    def write(self, text: str, verbatim: bool = False) -> None:
        self._size += len(text.strip())
        if self._size > 3 * MAX_CHARACTERS:
            raise NoteError(f"too long: the limit is {MAX_CHARACTERS:,} characters")
        if self._cells:
            self._cells[-1].write(text, verbatim)
            return
        words = text if verbatim else " ".join(text.split())
        if not verbatim and text[:1].isspace():
            self._gap = self._gap or " "
        if words:
            self._parts += [self._gap if self._parts else "", "- " * self._bullet, words]
            self._gap = " " if not verbatim and text[-1].isspace() else ""
            self._bullet = False

    def end_line(self, gap: str = "\n") -> None:
        if self._cells:
            self._cells[-1].end_line(gap)
        elif self._gap != "\n\n":
            self._gap = gap

    def end_paragraph(self) -> None:
        self.end_line("\n\n")

    def start_item(self) -> None:
        self.end_line()
        self._bullet = not self._cells

    def start_row(self) -> None:
        self.end_row()
        self._cells, self._is_head = [], True

    def start_cell(self, is_heading: bool = False) -> None:
        self._cells = self._cells or []
        self._cells.append(Lines())
        self._is_head &= is_heading

    def end_row(self) -> None:
        cells, self._cells = [cell.text() for cell in self._cells or []], None
        self.end_line()
        if len(cells) == 1 or any(len(cell) > _LONGEST_CELL for cell in cells):
            for cell in cells:
                self.write(cell, verbatim=True)
                self.end_line()
        elif cells and self._is_head:
            self._end_head()
            # Written out, it would be read as one of the rows.
            self._head, self._has_rows = [" ".join(cell.split()) for cell in cells], False
        elif any(cells):
            self._write_row([" ".join(cell.split()) for cell in cells])

    def end_table(self) -> None:
        self.end_row()
        self._end_head()

    def text(self) -> str:
        if self._cells:
            self.end_row()
        return "".join(self._parts)

    def _end_head(self) -> None:
        """Headings with no row below them were a row themselves."""
        head, self._head = self._head, []
        if any(head) and not self._has_rows:
            self._write_row(head)

    def _write_row(self, cells: list[str]) -> None:
        if (
            self._head
            and not self._has_rows
            and len(self._head[0]) > 3
            and section_of(self._head[0])
        ):
            self.write(f"{self._head[0].rstrip(':')}:")
        self._has_rows = True
        # A tick says what its column's heading does.
        headed = zip_longest(self._head[: len(cells)], cells)
        cells = [name if name and _TICK.fullmatch(cell) else cell for name, cell in headed]
        if self._head and not re.search(r"[^\W\d]{3}", cells[0]) and len(cells[0]) > 1:
            # The row names nothing, as in a table of vital signs, so its headings do.
            pairs = zip_longest(self._head, cells, fillvalue="")
            line = "; ".join(f"{name}: {cell}".removeprefix(": ") for name, cell in pairs if cell)
        else:
            line, *rest = filter(None, cells)
            for cell in rest:
                goes_on = line.endswith(":") or (line[-1].isdigit() and _UNIT.fullmatch(cell))
                line += f" {cell}" if goes_on else f"{_CELL_GAP}{cell}"
        self.start_item()
        self.write(line)
        self.end_line()
