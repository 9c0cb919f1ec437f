from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _declared, _native
from ._arrays import Id, floats, integers, native_ids, require_same_length
from ._edit_rows import EditColumn, edit_column
from ._errors import InvalidArgumentError
from ._keywords import PathLike
from ._options import fill, require_known
from ._schema import EdgeTypeName, type_name
from ._snapshot import Snapshot
from ._times import ticks_and_digits

if TYPE_CHECKING:
    from typing_extensions import Unpack

Time = int | date | np.datetime64


class SchemaOptions(_declared.SchemaChangeFields, total=False):
    """The options of `WriteBatch.alter`."""

    type: EdgeTypeName | None
    """The vertex type or the edge type that has the column."""
    shape: Sequence[int] | int | None
    """Of a new column's rows. By default each is one number."""


def _native_rows(rows: Mapping[str, Any] | None, count: int, of: str) -> list[EditColumn]:
    columns = [edit_column(name, values) for name, values in (rows or {}).items()]
    for name, values in (rows or {}).items():
        if len(values) != count:
            raise InvalidArgumentError(f"there are {count} {of} and {len(values)} rows of {name!r}")
    return columns


def _as_many(rows: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        name: row[None] if hasattr(row, "detach") else np.asarray(row)[None]
        for name, row in (rows or {}).items()
    }


class WriteBatch:
    """Edits that `Database.commit` applies in order, all or none. They take ids, not indices.

    In an undirected type, each edit of an edge acts on both directions. `rows` has the values of
    columns by their names: numbers, words, dates or None. A time is a date, or a number in the
    store's unit. Each method returns the batch, so calls can be chained.
    """

    def __init__(self) -> None:
        self._native = _native.WriteBatch()
        self._turn = threading.Lock()
        self._is_torn = False

    @classmethod
    def from_file(cls, file: PathLike) -> WriteBatch:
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
        time: Time | None = None,
        rows: Mapping[str, Any] | None = None,
    ) -> WriteBatch:
        """Adds an edge, and its ends. An edge that exists gains a parallel copy."""
        return self._put_edges(False, [source], [target], type, weight, time, _as_many(rows))

    def add_edges(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        type: EdgeTypeName | None = None,
        *,
        weights: ArrayLike | None = None,
        times: ArrayLike | None = None,
        rows: Mapping[str, Any] | None = None,
    ) -> WriteBatch:
        """Adds an edge from each source to its target, and any end that is new."""
        return self._put_edges(False, sources, targets, type, weights, times, rows)

    def upsert_edge(
        self,
        source: Id,
        target: Id,
        type: EdgeTypeName | None = None,
        *,
        weight: float | None = None,
        time: Time | None = None,
        rows: Mapping[str, Any] | None = None,
    ) -> WriteBatch:
        """Adds an edge, unless it exists. Then it keeps its id, and takes the values given.

        The commit fails if that edge has parallel copies.
        """
        return self._put_edges(True, [source], [target], type, weight, time, _as_many(rows))

    def upsert_edges(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        type: EdgeTypeName | None = None,
        *,
        weights: ArrayLike | None = None,
        times: ArrayLike | None = None,
        rows: Mapping[str, Any] | None = None,
    ) -> WriteBatch:
        """Upserts the edge from each source to its target."""
        return self._put_edges(True, sources, targets, type, weights, times, rows)

    def _put_edges(
        self,
        upserts: bool,
        sources: ArrayLike,
        targets: ArrayLike,
        type: EdgeTypeName | None,
        weights: ArrayLike | None,
        times: Any,
        rows: Mapping[str, Any] | None,
    ) -> WriteBatch:
        ends = native_ids(sources), native_ids(targets)
        amounts, (ticks, digits) = floats(weights), ticks_and_digits(times)
        require_same_length(
            sources=ends[0],
            targets=ends[1],
            weights=None if weights is None else amounts,
            times=None if times is None else ticks,
        )
        columns = _native_rows(rows, len(ends[0]), "edges")
        with self._use() as native:
            native.put_edges(upserts, *ends, type_name(type), amounts, ticks, digits, columns)
        return self

    def remove_edge(self, source: Id, target: Id, type: EdgeTypeName | None = None) -> WriteBatch:
        """Removes every copy of an edge, if there is any."""
        return self.remove_edges([source], [target], type)

    def remove_edges(
        self, sources: ArrayLike, targets: ArrayLike, type: EdgeTypeName | None = None
    ) -> WriteBatch:
        """Removes every copy of the edge from each source to its target."""
        ends = native_ids(sources), native_ids(targets)
        require_same_length(sources=ends[0], targets=ends[1])
        with self._use() as native:
            native.remove_edges(*ends, type_name(type))
        return self

    def remove_edges_by_id(self, ids: ArrayLike, type: EdgeTypeName | None = None) -> WriteBatch:
        """Removes one edge or many, where they are still there, and no parallel copy."""
        with self._use() as native:
            native.remove_edges_by_id(integers(ids, "edge ids"), type_name(type))
        return self

    def remove_edges_older_than(self, time: Time, type: EdgeTypeName | None = None) -> WriteBatch:
        """Removes each edge with an earlier time, by default of every type that has times."""
        limit, digits = ticks_and_digits([time])
        with self._use() as native:
            native.remove_edges_older_than(limit.item(), digits, type_name(type))
        return self

    def add_vertex(
        self, id: Id, type: str | None = None, *, rows: Mapping[str, Any] | None = None
    ) -> WriteBatch:
        """Adds a vertex. One that exists only takes the rows."""
        return self.add_vertices([id], type, rows=_as_many(rows))

    def add_vertices(
        self, ids: ArrayLike, type: str | None = None, *, rows: Mapping[str, Any] | None = None
    ) -> WriteBatch:
        """Adds one id or many. A new id takes the next index."""
        keys = native_ids(ids)
        columns = _native_rows(rows, len(keys), "ids")
        with self._use() as native:
            native.add_vertices(keys, type_name(type), columns)
        return self

    def remove_vertices(self, ids: ArrayLike, type: str | None = None) -> WriteBatch:
        """Removes one id or many, with their edges and rows. An id that returns starts empty."""
        with self._use() as native:
            native.remove_vertices(native_ids(ids), type_name(type))
        return self

    def set_rows(
        self, column: str, ids: ArrayLike, rows: Any, type: EdgeTypeName | None = None
    ) -> WriteBatch:
        """Sets a row for each vertex's id, or each edge id, which a later edit may add."""
        keys, values = native_ids(ids), edit_column(column, rows)
        require_same_length(ids=keys, rows=rows)
        with self._use() as native:
            native.set_rows(keys, values, type_name(type))
        return self

    def alter(
        self,
        action: Literal["add", "rename", "convert", "drop"],
        part: Literal["vertex-type", "edge-type", "column", "time-unit"],
        name: EdgeTypeName,
        **options: Unpack[SchemaOptions],
    ) -> WriteBatch:
        """Changes the schema, before the batch's other edits. The commit compacts the store."""
        given = require_known(options, SchemaOptions)
        if isinstance(name, tuple) and (action, part) == ("add", "edge-type"):
            given["source_type"], name, given["target_type"] = name
        given |= {"action": action, "part": part, "name": type_name(name)}
        given["type"] = type_name(given.get("type"))
        if given.get("dtype") == "bool":
            given |= {"dtype": "uint8", "is_boolean": True}
        if given.get("time") is not None:
            given["time"] = str(given["time"])
        change = fill(_native.SchemaChange(), given)
        with self._use() as native:
            native.alter(change)
        return self

    def require_unchanged(
        self,
        snapshot: Snapshot,
        read: Literal["everything", "vertex", "out-edges", "in-edges", "edge"] = "everything",
        ids: ArrayLike | None = None,
        type: EdgeTypeName | None = None,
    ) -> WriteBatch:
        """Makes the commit raise `ConflictError` if what was read has changed since the snapshot.

        `ids` are one vertex's or many, or for "edge" edge ids. `type` is an edge type unless a
        vertex was read.
        """
        if (ids is None) != (read == "everything"):
            raise InvalidArgumentError("say what was read and give its ids, or give neither")
        keys = native_ids(0 if ids is None else ids)
        with self._use() as native:
            native.require_unchanged(snapshot._graph, read, keys, type_name(type))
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
