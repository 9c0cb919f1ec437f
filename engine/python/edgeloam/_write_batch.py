import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Id, floats, integers, native_column, native_ids, require_same_length
from ._errors import InvalidArgumentError
from ._keywords import PathLike
from ._schema import EdgeTypeName, type_name


class WriteBatch:
    """Edits that `Database.commit` applies in order, all or none. They take ids, not indices.

    An edit has one direction, even in a store that was created as undirected. Each method
    returns the batch, so calls can be chained.
    """

    def __init__(self) -> None:
        self._native = _native.WriteBatch()
        self._turn = threading.Lock()
        self._is_torn = False

    @classmethod
    def from_file(cls, file: PathLike) -> "WriteBatch":
        """Reads the edits that `edgeloam apply` takes."""
        batch = cls()
        batch._native = _native.WriteBatch.from_file(file)
        return batch

    def add_edge(
        self,
        source: Id,
        target: Id,
        type: EdgeTypeName | None = None,
        *,
        weight: float | None = None,
        time: int | None = None,
    ) -> "WriteBatch":
        """Adds an edge, and its ends. An edge that exists gains a parallel copy."""
        return self.add_edges([source], [target], type, weights=weight, times=time)

    def add_edges(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        type: EdgeTypeName | None = None,
        *,
        weights: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> "WriteBatch":
        """Adds an edge from each source to its target, and any end that is new."""
        ends = native_ids(sources), native_ids(targets)
        values = floats(weights), integers(times, "times")
        require_same_length(
            sources=ends[0],
            targets=ends[1],
            weights=None if weights is None else values[0],
            times=None if times is None else values[1],
        )
        with self._use() as native:
            native.add_edges(*ends, type_name(type), *values)
        return self

    def remove_edge(self, source: Id, target: Id, type: EdgeTypeName | None = None) -> "WriteBatch":
        """Removes every copy of an edge, if there is any."""
        return self.remove_edges([source], [target], type)

    def remove_edges(
        self, sources: ArrayLike, targets: ArrayLike, type: EdgeTypeName | None = None
    ) -> "WriteBatch":
        """Removes every copy of the edge from each source to its target."""
        ends = native_ids(sources), native_ids(targets)
        require_same_length(sources=ends[0], targets=ends[1])
        with self._use() as native:
            native.remove_edges(*ends, type_name(type))
        return self

    def add_vertices(self, ids: ArrayLike, type: str | None = None) -> "WriteBatch":
        """Adds one id or many. A new id takes the next index."""
        with self._use() as native:
            native.add_vertices(native_ids(ids), type_name(type))
        return self

    def remove_vertices(self, ids: ArrayLike, type: str | None = None) -> "WriteBatch":
        """Removes one id or many, with their edges. No other vertex takes their indices."""
        with self._use() as native:
            native.remove_vertices(native_ids(ids), type_name(type))
        return self

    def set_rows(
        self, column: str, ids: ArrayLike, rows: Any, type: EdgeTypeName | None = None
    ) -> "WriteBatch":
        """Sets a row for each vertex's id, or each edge id, after the batch's other edits."""
        keys, values = native_ids(ids), native_column(column, rows)
        require_same_length(ids=keys, rows=rows)
        with self._use() as native:
            native.set_rows(keys, values, type_name(type))
        return self

    def clear(self) -> None:
        """Drops all edits, so that the batch can be used again."""
        with self._turn:
            self._native.clear()
            self._is_torn = False

    def __len__(self) -> int:
        return self._native.size()

    @contextmanager
    def _use(self) -> Iterator[_native.WriteBatch]:
        with self._turn:
            if self._is_torn:
                raise InvalidArgumentError(
                    "the batch has only a part of a call that failed: clear() it"
                )
            size = self._native.size()
            try:
                yield self._native
            except Exception:
                self._is_torn = self._native.size() != size
                raise
