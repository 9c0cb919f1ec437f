"""The values that a `WriteBatch` takes for a column: numbers, words, dates and None."""

from typing import Any

import numpy as np

from . import _native
from ._arrays import native_column, to_numpy
from ._times import as_datetimes, digits_of, is_date

Cell = int | float | str | tuple[int, int] | None
EditColumn = _native.ArrayColumn | tuple[str, list[Cell]]


def _cell(name: str, value: Any) -> Cell:
    if is_date(value):
        (date,) = dates = as_datetimes([value])  # type: ignore[misc]
        return None if np.isnat(date) else (int(date.view(np.int64)), digits_of(dates))  # type: ignore[arg-type]
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    if not isinstance(value, int | float | str):
        raise TypeError(f"the column {name!r} takes a number, text, a date or None, not {value!r}")
    return int(value) if isinstance(value, int) else value


def edit_column(name: str, values: Any) -> EditColumn:
    if hasattr(values, "detach") or hasattr(values, "iloc"):
        return native_column(name, values)
    array = to_numpy(values)
    if array.ndim != 1 or array.dtype.kind not in "MOTU":
        return native_column(name, array)
    # NumPy would make text of a number or a NaN that stands beside a word.
    return name, [_cell(name, one) for one in (values if isinstance(values, list) else array)]
