"""Reads and writes edges as text, sharing no code with the importer that it checks."""

import csv
import gzip
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

HEADER_NAMES = {"source", "target", "src", "dst", "from", "to"}
INTEGER = re.compile(r"0|-?[1-9][0-9]*")
WRITE_STEP = 1 << 20


@dataclass(frozen=True)
class Edges:
    pairs: NDArray[np.int32]  # A row for each edge: source and target, numbered in id order.
    vertex_count: int
    symmetric: bool = False

    def both_ways(self) -> "Edges":
        """With each edge's reverse, and a self loop once."""
        if self.symmetric:
            return self
        reverse = self.pairs[self.pairs[:, 0] != self.pairs[:, 1], ::-1]
        return Edges(np.concatenate([self.pairs, reverse]), self.vertex_count, symmetric=True)


def read_edges(path: Path) -> Edges:
    """The first two columns of an edge list, or the entries of a Matrix Market file."""
    with _open(path) as file:
        banner = file.readline().lower().split()
        file.seek(0)
        head = list(itertools.islice(_numbered_rows(file), 2))
    if not head:
        raise ValueError(f"{path} has no edges")
    line_number, line = head[0]
    if banner[:1] == ["%%matrixmarket"]:
        pairs = (_read_integers(path, None, line_number + 1) - 1).astype(np.int32)
        edges = Edges(pairs, max(map(int, line.split()[:2])))
        return edges if banner[-1] == "general" else edges.both_ways()

    delimiter = next((d for d in "\t;," if len(_cells(line, d)) > 1), None)
    first, second = (_cells(text, delimiter) for _, text in (head[0], head[-1]))
    header = {cell.lower() for cell in first} <= HEADER_NAMES or (
        not any(map(INTEGER.fullmatch, first)) and all(map(INTEGER.fullmatch, second))
    )
    try:
        return _number_integers(_read_integers(path, delimiter, line_number + header))
    except ValueError:  # Text ids, or a comment among the rows.
        with _open(path) as file:
            rows = [_cells(text, delimiter) for _, text in _numbered_rows(file)][header:]
    if any(len(row) < 2 for row in rows):
        raise ValueError(f"{path} has a row with one column")
    integers = all(INTEGER.fullmatch(cell) for row in rows for cell in row)
    return _number(np.array(rows, dtype=np.int64 if integers else np.str_))


def write_edges(path: Path, rows: NDArray[np.int32]) -> None:
    """Writes tab-separated lines, far faster than numpy.savetxt."""
    largest = int(rows.max())
    names = np.arange(largest + 1).astype(f"S{len(str(largest))}")
    with path.open("wb") as file:
        for start in range(0, len(rows), WRITE_STEP):
            step = rows[start : start + WRITE_STEP]
            cells = np.empty(step.shape, [("text", names.dtype), ("after", "S1")])
            cells["text"], cells["after"] = names[step], b"\t"
            cells["after"][:, -1] = b"\n"
            file.write(cells.tobytes().translate(None, b"\0"))


def _open(path: Path) -> TextIO:
    if path.suffix == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def _numbered_rows(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((i, line) for i, line in enumerate(lines) if line.strip() and line[0] not in "#%")


def _cells(line: str, delimiter: str | None) -> list[str]:
    cells = next(csv.reader([line.strip()], delimiter=delimiter or " ", skipinitialspace=True))
    return [cell.strip() for cell in cells[:2]]


def _read_integers(path: Path, delimiter: str | None, skip: int) -> NDArray[np.int64]:
    return np.loadtxt(
        path, np.int64, comments=None, delimiter=delimiter, skiprows=skip, usecols=(0, 1), ndmin=2
    )


def _number_integers(ids: NDArray[np.int64]) -> Edges:
    if ids.min() < 0 or ids.max() > 4 * ids.size:
        return _number(ids)
    used = np.zeros(ids.max() + 1, np.bool_)  # A table spares sorting every endpoint.
    used[ids] = True
    return Edges((np.cumsum(used) - 1).astype(np.int32)[ids], int(used.sum()))


def _number(ids: NDArray[np.generic]) -> Edges:
    distinct, numbers = np.unique(ids, return_inverse=True)
    return Edges(numbers.reshape(ids.shape).astype(np.int32), len(distinct))
