"""Statistics of stored columns, from passes over them in parts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._schema import Column
from .._snapshot import Snapshot

# Begins a pass, each time over the same values.
Parts = Callable[[], Iterator[NDArray[Any]]]

ROWS_AT_A_TIME = 1 << 18
_SIGN = np.uint64(1 << 63)


class Values:
    """A column's values that are not missing."""

    def __init__(self, snapshot: Snapshot, column: Column) -> None:
        self._snapshot, self._column = snapshot, column
        self.has_nulls = False
        """Known after a pass."""

    def __call__(self) -> Iterator[NDArray[Any]]:
        snapshot, column = self._snapshot, self._column
        count = snapshot.index_count(str(column.type))
        for first in range(0, count, ROWS_AT_A_TIME):
            rows = np.arange(first, min(first + ROWS_AT_A_TIME, count))
            is_null = snapshot.nulls(column.name, rows, column.type)
            self.has_nulls |= bool(is_null.any())
            yield raw_rows(snapshot, column, rows[~is_null])


def raw_rows(snapshot: Snapshot, column: Column, indices: Any) -> NDArray[Any]:
    """As a batch has them, with dates and words as integers."""
    dtype = (
        "int64"
        if column.kind != "number"
        else "uint16"
        if column.dtype == "bfloat16"
        else column.dtype
    )
    out: NDArray[Any] = np.empty((len(indices), *column.shape), dtype)
    snapshot.gather(column.name, indices, column.type, out=out)
    return (out.astype(np.uint32) << 16).view(np.float32) if column.dtype == "bfloat16" else out


def _sortable(values: NDArray[Any]) -> NDArray[np.uint64]:
    """The bits of int64 or float64 values, turned so that they sort as the values do."""
    bits = values.view(np.uint64)
    return (
        np.where(bits >= _SIGN, ~bits, bits ^ _SIGN) if values.dtype.kind == "f" else bits ^ _SIGN
    )


def ranked(parts: Parts, ranks: Sequence[int], dtype: Any) -> NDArray[Any]:
    """The values at those places of the sorted order, found 16 bits at a time."""
    found, left = [0] * len(ranks), list(ranks)
    for shift in (48, 32, 16, 0):
        counts = {prefix: np.zeros(1 << 16, np.int64) for prefix in found}
        for part in parts():
            keys = _sortable(part.astype(dtype).ravel()) >> np.uint64(shift)
            for prefix, own in counts.items():
                digits = keys[keys >> np.uint64(16) == prefix] & np.uint64(0xFFFF)
                own += np.bincount(digits.astype(np.int64), minlength=1 << 16)
        for i, prefix in enumerate(found):
            below = np.concatenate([[0], counts[prefix].cumsum()])
            digit = int(below.searchsorted(left[i], "right")) - 1
            found[i], left[i] = prefix << 16 | digit, left[i] - int(below[digit])
    keys = np.array(found, np.uint64)
    is_float = np.dtype(dtype).kind == "f"
    bits: NDArray[Any] = np.where(keys < _SIGN, ~keys, keys ^ _SIGN) if is_float else keys ^ _SIGN
    return np.asarray(bits.view(dtype))


def moments(parts: Parts) -> tuple[int, float, float]:
    """The count, the mean and the standard deviation."""
    count, mean, squares = 0, 0.0, 0.0
    for part in parts():
        if part.size:
            own = part.astype(np.float64)
            step, count = float(own.mean()) - mean, count + own.size
            squares += float(own.var()) * own.size + step**2 * own.size * (count - own.size) / count
            mean += step * own.size / count
    return (count, mean, (squares / count) ** 0.5) if count else (0, np.nan, np.nan)


def quartiles(parts: Parts, count: int) -> list[float]:
    """From the least to the greatest, interpolated as NumPy does."""
    if not count:
        return [np.nan] * 5
    places = np.linspace(0, count - 1, 5)
    ranks = np.concatenate([np.floor(places), np.ceil(places)]).astype(np.int64)
    low, high = ranked(parts, ranks.tolist(), np.float64).reshape(2, 5)
    values: list[float] = (low + (high - low) * (places % 1)).tolist()
    return values


def frequencies(parts: Parts) -> Counter[Any]:
    """In the order in which the values first appear, which breaks ties as pandas does."""
    counts = Counter[Any]()
    for part in parts():
        values, firsts, own = np.unique(part, return_index=True, return_counts=True)
        order = firsts.argsort()
        counts.update(dict(zip(values[order].tolist(), own[order].tolist(), strict=True)))
    return counts
