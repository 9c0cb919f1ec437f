"""Whole columns, which are given in parts."""

import tempfile
import threading
from typing import Any

from . import _native
from ._arrays import native_column
from ._keywords import PathLike
from ._options import fill
from ._schema import EdgeTypeName, type_name


class ColumnBatch:
    """Columns for `Database.import_columns`, which may be larger than memory.

    They wait in files with no name, in `folder` or else in the system's temporary one.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        self._columns = _native.ColumnBatch(folder or tempfile.gettempdir())
        self._turn = threading.Lock()

    def append(
        self,
        name: str,
        rows: Any,
        type: EdgeTypeName | None = None,
        *,
        of_edges: bool = False,
        stored_as: str | None = None,
    ) -> None:
        """Adds a column's next rows, by index from 0 on. They are an array or a tensor."""
        options: dict[str, Any] = {"type": type_name(type), "of_edges": of_edges}
        if stored_as is not None:
            options["stored_as"] = stored_as
        values, native = native_column(name, rows), fill(_native.ColumnOptions(), options)
        with self._turn:
            self._columns.append(values, native)
