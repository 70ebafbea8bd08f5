"""RTF's paragraphs and tables. It marks only where a cell or a row ends, and each cell's edge."""

from dataclasses import dataclass

from notecoder.sources.grids import Cell, write_table
from notecoder.sources.layout import Lines


@dataclass(slots=True)
class _Shape:
    right_edge: int = 0
    joins_left: bool = False
    joins_above: bool = False


class Page:
    def __init__(self) -> None:
        self._lines = Lines()
        self._pending: list[str] = []
        self._is_in_table = self._is_head = self._has_inner_table = False
        self._cells: list[Cell] = []
        #: The last is that of the cell that is being described.
        self._shapes = [_Shape()]
        self._rows: list[tuple[list[Cell], list[_Shape]]] = []

    def write(self, text: str) -> None:
        self._pending.append(text)
        if text == "\n" and not (self._is_in_table or self._cells):
            self._end_table()

    def obeys(self, word: str, number: int) -> bool:
        """False if the control word is not one of a table."""
        match word:
            case "trowd":
                self._shapes, self._is_head, self._is_in_table = [_Shape()], False, True
            case "intbl" | "pard":
                self._is_in_table = word == "intbl"
            case "trhdr":
                self._is_head = True
            case "clmrg" | "clvmrg":
                self._shapes[-1].joins_left |= word == "clmrg"
                self._shapes[-1].joins_above |= word == "clvmrg"
            case "cellx":
                self._shapes[-1].right_edge = number
                self._shapes.append(_Shape())
            case "nestcell":
                self._pending.append(" | ")
            case "nestrow":
                self._pending.append("\n")
                self._has_inner_table = True
            case "cell":
                self._end_cell()
            case "row":
                self._end_row()
            case _:
                return False
        return True

    def text(self) -> str:
        self._end_row()
        self._end_table()
        return self._lines.text()

    def _end_cell(self) -> None:
        cell = Cell()
        cell.lines.write("".join(self._pending).replace(" | \n", "\n").strip(), verbatim=True)
        cell.lines.has_table, self._has_inner_table = self._has_inner_table, False
        self._pending = []
        self._cells.append(cell)

    def _end_row(self) -> None:
        for cell in self._cells:
            cell.is_heading = self._is_head
        self._rows.append(
            (self._cells, self._shapes[: min(len(self._cells), len(self._shapes) - 1)])
        )
        self._cells, self._is_in_table = [], False

    def _end_table(self) -> None:
        if any(cells for cells, _ in self._rows):
            edges = sorted({shape.right_edge for _, shapes in self._rows for shape in shapes})
            # Where rows' edges were dragged apart, they say nothing of columns.
            is_grid = len(edges) <= max(len(cells) for cells, _ in self._rows)
            columns = {edge: at for at, edge in enumerate(edges, 1) if is_grid}
            write_table([_merged(*row, columns) for row in self._rows], self._lines)
        if paragraph := "".join(self._pending).strip("\n"):
            self._lines.write_lines(paragraph)
        else:
            self._lines.end_paragraph()
        self._rows, self._pending = [], []


def _merged(cells: list[Cell], shapes: list[_Shape], columns: dict[int, int]) -> list[Cell]:
    row: list[Cell] = []
    reached = 0
    for cell, shape in zip(cells, shapes, strict=False):
        cell.columns = max(columns.get(shape.right_edge, 0) - reached, 1)
        cell.continues, reached = shape.joins_above, reached + cell.columns
        if shape.joins_left and row and not cell.lines.text():
            row[-1].columns += cell.columns
        else:
            row.append(cell)
    return row + cells[len(shapes) :]
