"""One type's edges from arrays."""

from typing import Any

import numpy as np

from . import _native
from ._arrays import Integers, floats, require_same_length
from ._times import STORE_UNIT, ticks_and_digits


def native_edges(
    type: tuple[str, str, str],
    sources: Integers,
    targets: Integers,
    weights: Any,
    times: Any,
    columns: list[_native.ArrayColumn],
) -> _native.ArrayEdges:
    for values in (weights, times):
        if isinstance(values, str | bool):
            raise TypeError(f"the weights and times of arrays are arrays too, not {values!r}")
    require_same_length(sources=sources, targets=targets, weights=weights, times=times)
    with np.errstate(over="ignore"):  # The library names the weight that is too large.
        narrow = floats(weights, np.float32)
    ticks, digits = ticks_and_digits(times)
    return _native.ArrayEdges(
        sources, targets, narrow, ticks, columns, type, None if digits == STORE_UNIT else digits
    )
