"""The tables of a RelBench `Database`, which are read without importing RelBench."""

import json
from typing import Any

import numpy as np

from ._sources import Table

_ROW_NUMBER = "row number"


def _holds_lists_of_words(column: Any) -> bool:
    if column.dtype != object:
        return False
    lists = (cell for cell in column if isinstance(cell, list | tuple | np.ndarray) and len(cell))
    return isinstance(next(lists, [None])[0], str)


def _as_json(cell: Any) -> str | None:
    is_list = isinstance(cell, list | tuple | np.ndarray)
    return json.dumps(list(cell), ensure_ascii=False) if is_list else None


def _table(table: Any) -> Table:
    """As in RelBench's own graph, every row is a vertex, even in a table with no primary key."""
    rows = table.df.reset_index(drop=True)
    added = {name: rows[name].map(_as_json) for name in rows if _holds_lists_of_words(rows[name])}
    if table.pkey_col is None:
        added[_ROW_NUMBER] = np.arange(len(rows))
    return Table(
        rows.assign(**added),
        primary_key=table.pkey_col or _ROW_NUMBER,
        foreign_keys=table.fkey_col_to_pkey_table,
        time=table.time_col,
    )


def tables_of_relbench(database: Any) -> dict[str, Table]:
    return {name: _table(table) for name, table in database.table_dict.items()}
