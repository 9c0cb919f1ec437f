"""Dates in all of Python's forms, as ticks since 1970 in UTC and their decimal digits."""

from datetime import date, datetime, timezone
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Integers, integers, to_numpy
from ._errors import InvalidArgumentError

UNITS = ("s", "ms", "us", "ns")
STORE_UNIT = -1
"""As digits: the times are numbers in the store's unit, and no dates."""


def is_date(value: object) -> bool:
    return isinstance(value, date | np.datetime64)


def _in_utc(value: Any) -> np.datetime64:
    if hasattr(value, "to_datetime64"):  # pandas has nanoseconds, and NaT
        return value.to_datetime64()  # type: ignore[no-any-return]
    if isinstance(value, datetime) and value.tzinfo is not None:
        value = value.astimezone(timezone.utc).replace(tzinfo=None)
    return np.datetime64(value)


def as_datetimes(values: Any) -> NDArray[np.datetime64] | None:
    """None unless they are dates. One with no zone is in UTC, as in a file."""
    if getattr(getattr(values, "dtype", None), "tz", None) is not None:
        values = values.to_numpy(f"datetime64[{values.dtype.unit}]")
    array = to_numpy(values)
    if array.dtype == object and array.size and all(map(is_date, array.flat)):
        array = np.array([_in_utc(one) for one in array.flat]).reshape(array.shape)
    if array.dtype.kind != "M":
        return None
    unit = np.datetime_data(array.dtype)[0]
    unit = unit if unit in UNITS else "ns" if unit in ("ps", "fs", "as") else "s"
    return array.astype(f"datetime64[{unit}]", copy=False)


def ticks_and_digits(times: Any) -> tuple[Integers, int]:
    dates = None if times is None else as_datetimes(times)
    if dates is None:
        return integers(times, "times"), STORE_UNIT
    if np.isnat(dates).any():
        raise InvalidArgumentError(f"the time at position {np.isnat(dates).argmax()} is missing")
    return integers(dates.view(np.int64), "times"), digits_of(dates)


def digits_of(dates: NDArray[np.datetime64]) -> int:
    return 3 * UNITS.index(np.datetime_data(dates.dtype)[0])


def datetimes_of(ticks: Integers, digits: int) -> NDArray[np.datetime64]:
    unit = min(-(-digits // 3), 3)
    scaled = ticks * 10 ** max(3 * unit - digits, 0) // 10 ** max(digits - 9, 0)
    return np.asarray(scaled).view(f"datetime64[{UNITS[unit]}]")
