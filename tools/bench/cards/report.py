"""A table of figures, with the targets that it missed."""

from dataclasses import dataclass, field


@dataclass
class Report:
    title: str
    rows: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def row(self, **cells: object) -> None:
        self.rows.append({name.replace("_", " "): _text(cell) for name, cell in cells.items()})

    def note(self, text: str) -> "Report":
        self.notes.append(text)
        return self

    def expect(self, holds: bool, target: str) -> None:
        if not holds:
            self.missed.append(f"MISSED: {target}")

    def __str__(self) -> str:
        table = [list(row) for row in self.rows[:1]] + [list(row.values()) for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.rjust, cells, widths)) for cells in table]
        return "\n  ".join([self.title, *lines, *self.notes, *self.missed])


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell < 100:
        return f"{cell:.3g}"
    return f"{cell:,.0f}" if isinstance(cell, int | float) else str(cell)
