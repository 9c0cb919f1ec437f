"""Tables in memory as Arrow's streams. No library is loaded to tell whose a table is."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

import numpy as np

_SLICE_VALUES = 1 << 20


def is_table(source: object) -> bool:
    kinds = ("iloc", "__arrow_c_stream__", "fetch_record_batch")
    return any(hasattr(type(source), name) for name in kinds)


def stream_of(table: Any) -> Any:
    """An object with `__arrow_c_stream__`, which does its work when the table's turn has come."""
    if hasattr(type(table), "iloc"):
        return _PandasStream(table.to_frame() if table.ndim == 1 else table)
    # A DuckDB connection holds the result of its last query.
    return table if hasattr(table, "__arrow_c_stream__") else table.arrow()


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def type_of_objects(values: Any) -> Any:
    """Arrow's type for them, or None for those that have only their text in common."""
    import pyarrow

    kinds = set(map(type, values))
    if uuid.UUID in kinds or (
        any(issubclass(kind, str) for kind in kinds)
        and not all(isinstance(one, str) or _is_missing(one) for one in values)
    ):
        return None
    if int in kinds and any(type(one) is int and not -(2**63) <= one < 2**63 for one in values):
        return None
    try:
        found = pyarrow.infer_type(values, from_pandas=True)
    except (pyarrow.ArrowException, TypeError):
        return None
    return pyarrow.large_string() if found == pyarrow.string() else found


def arrow_array(values: Any, type: Any) -> Any:
    """With no type, it has each value's text."""
    import pyarrow

    if type is None:
        values = [None if _is_missing(one) else str(one) for one in values]
    return pyarrow.array(values, type or pyarrow.large_string(), from_pandas=True)


def _plain(values: Any) -> Any:
    if type(values).__name__ == "PeriodArray":  # Arrow would give each period's number.
        return values.to_timestamp()
    is_wrapped = type(values).__name__ in ("NumpyExtensionArray", "PandasArray")
    return np.asarray(values) if is_wrapped else values


class _PandasStream:
    """Converts a slice at a time, where pandas' own stream would copy the whole frame first."""

    def __init__(self, frame: Any) -> None:
        self._rows = len(frame)
        self._columns = [
            (name if isinstance(name, str) else f"x{name}", frame.iloc[:, place].array)
            for place, name in enumerate(frame.columns)
        ]
        self.index_names: list[str] = []
        index = frame.index
        if index.names == [None] and (getattr(index, "start", 1), getattr(index, "step", 0)) == (
            0,
            1,
        ):
            return
        for level, name in enumerate(index.names):
            if name is None or name not in frame.columns:
                self.index_names.append(f"__index_level_{level}__" if name is None else str(name))
                self._columns.append((self.index_names[-1], index.get_level_values(level).array))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow

        columns = [_plain(values) for _, values in self._columns]
        types = [
            type_of_objects(values) if values.dtype == object else pyarrow.array(values[:0]).type
            for values in columns
        ]
        schema = pyarrow.schema(
            [
                (name, type or pyarrow.large_string())
                for (name, _), type in zip(self._columns, types, strict=True)
            ],
            metadata={"pandas": json.dumps({"index_columns": self.index_names})},
        )

        def batches() -> Iterator[Any]:
            first, step = 0, 1024
            while first < self._rows:
                arrays = [
                    arrow_array(values[first : first + step], type)
                    for values, type in zip(columns, types, strict=True)
                ]
                part = pyarrow.Table.from_arrays(arrays, schema=schema)
                yield from part.to_batches()
                first, step = first + step, 8 * _SLICE_VALUES * len(part) // (part.nbytes + 1) + 1

        return pyarrow.RecordBatchReader.from_batches(schema, batches()).__arrow_c_stream__()


def table_of(columns: dict[str, Any]) -> Any:
    """From arrays or lists of equal length."""
    import pyarrow

    return pyarrow.table(
        {
            name: pyarrow.array(values)
            if isinstance(values, np.ndarray) and values.dtype != object
            else arrow_array(values, type_of_objects(values))
            for name, values in columns.items()
        }
    )
