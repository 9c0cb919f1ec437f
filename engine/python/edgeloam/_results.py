"""The results that Python shapes in its own way. The build generates the rest, in `_declared`."""

import dataclasses
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _declared, _native
from ._arrays import Integers, floats

Record = TypeVar("Record")


def copied(record: type[Record], native: object, **others: Any) -> Record:
    """Takes the other fields from those of the same names."""
    for field in dataclasses.fields(record):  # type: ignore[arg-type]
        if field.name not in others:
            others[field.name] = _plain(getattr(native, field.name))
    return record(**others)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(one) for one in value]
    if isinstance(value, _native.Device):
        return value.name
    if type(value).__module__ == _native.__name__:
        return copied(getattr(_declared, type(value).__name__), value)
    return value


@dataclass(frozen=True, kw_only=True)
class BadLine:
    """A row that an import could not read, as `on_bad_line` gets it."""

    message: str
    """The file, the line, the column and the cause."""
    text: str
    """The row itself, with bytes that are not UTF-8 as escapes."""
    header: str
    """The header of its file of edges, or empty if there is none."""
    is_vertex: bool
    """Whether it is from `vertices`, and not from the edges."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Edges:
    """One vertex's edges. What their type lacks is 1 for a weight, and else 0."""

    neighbors: Integers
    weights: NDArray[np.float32]
    times: Integers
    ids: Integers
    datetimes: NDArray[np.datetime64] | None
    """The same times in UTC, where the store's unit is known."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PageRankResult(_declared.PageRankResultFields):
    """What `Snapshot.pagerank` gives: all scores, or with `top` only the highest."""

    scores: NDArray[np.float64]
    """By vertex index, summing to 1. Empty with `top`."""
    top_vertices: Integers
    """With `top`: indices, the highest score first and equal scores by index. Else empty."""
    top_scores: NDArray[np.float64]
    """The score of each of `top_vertices`."""


def list_devices() -> list[_declared.DeviceInfo]:
    """Every device of this machine, and one entry for each kind that it lacks."""
    return [copied(_declared.DeviceInfo, device) for device in _native.list_devices()]


def top_k(scores: ArrayLike, count: int) -> Integers:
    """The indices of the highest scores: highest first, and equal scores by index."""
    return _native.top_k(floats(scores), count)
