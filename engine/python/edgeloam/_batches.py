"""Batches, and the iterators that give them. A batch stays valid for as long as it is kept."""

import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Integers, python_ids
from ._declared import Array, SampleStats, SubgraphFields
from ._errors import NotFoundError
from ._gpu import GpuArray
from ._results import copied
from ._schema import Column, EdgeTypeName, Names, rows_of

Native = TypeVar("Native")
Batch = TypeVar("Batch")


@dataclass(frozen=True, eq=False, kw_only=True)
class Subgraph(SubgraphFields):
    """One batch's sample. Edge i joins vertices[neighbors[i]] and vertices[expanded[i]].

    Following in-edges, the neighbor is the edge's source. Vertices and edges are grouped by type,
    in the schema's order, and then by hop. What was not asked for is empty.
    """

    vertices_per_hop: list[list[int]]
    """For each type: the number of seeds, then what each hop added."""
    edges_per_hop: list[list[int]]
    vertex_type_starts: list[int]
    """Where each type starts, and where the last one ends."""
    edge_type_starts: list[int]
    vertex_ids: NDArray[Any]
    columns: dict[Column, Array]

    def column(self, name: str, type: EdgeTypeName | None = None) -> Array:
        """The rows that came with it. The type is needed where several have such a column."""
        found = [
            rows
            for column, rows in self.columns.items()
            if column.name == name
            and (type in (None, column.type) or (column.of_edges and type == column.type[1]))
        ]
        if len(found) != 1:
            raise NotFoundError(
                f"the batch has {len(found)} columns {name!r}: "
                + ("give a type" if found else "ask for it with columns=")
            )
        return found[0]


@dataclass(frozen=True, eq=False, kw_only=True)
class RowBatch:
    """One batch of a `RowLoader`: indices, and their rows by column name."""

    indices: Integers
    columns: dict[str, NDArray[Any]]


def _subgraph(host: _native.Subgraph, columns: dict[Column, Array], **arrays: Array) -> Subgraph:
    vertex_starts, edge_starts = host.vertex_type_starts.tolist(), host.edge_type_starts.tolist()
    return copied(
        Subgraph,
        host,
        vertices_per_hop=host.vertices_per_hop.reshape(len(vertex_starts) - 1, -1).tolist(),
        edges_per_hop=host.edges_per_hop.reshape(len(edge_starts) - 1, -1).tolist(),
        vertex_type_starts=vertex_starts,
        edge_type_starts=edge_starts,
        vertex_ids=python_ids(host.vertex_ids),
        columns=columns,
        **arrays,
    )


def host_columns(
    native: list[tuple[_native.Column, NDArray[np.uint8]]], names: Names
) -> dict[Column, NDArray[Any]]:
    taken = {names.column_of(column): raw for column, raw in native}
    rows = {column: rows_of(column, raw) for column, raw in taken.items()}
    return rows | {one: names.words(one, rows[one]) for one in rows if one.kind == "text"}


def host_subgraph(native: _native.Subgraph, names: Names) -> Subgraph:
    return _subgraph(native, host_columns(native.columns, names))


def _gpu_subgraph(native: _native.GpuSubgraph, names: Names, device: _native.Device) -> Subgraph:
    columns = {names.column_of(column): raw for column, raw in native.columns}
    on_gpu = ("vertices", "neighbors", "expanded", "seed_of", "edge_ids")
    return _subgraph(
        native.take_host(),
        {column: GpuArray(raw, device, column) for column, raw in columns.items()},
        **{name: GpuArray(getattr(native, name), device) for name in on_gpu},
    )


class _Pass(Iterator[Batch], Generic[Native, Batch]):
    def __init__(self, native: Native, names: Names) -> None:
        self._native = native
        self._pid = os.getpid()
        self._names = names
        self._turn = threading.Lock()

    def _take(self, take: Callable[[Native], Any]) -> Any:
        if self._pid != os.getpid():  # before the lock, which a forked child may find held
            raise RuntimeError(
                "a pass belongs to the process that began it: begin one in the worker"
            )
        with self._turn:
            taken = take(self._native)
        if taken is None:
            raise StopIteration
        return taken


class Epoch(_Pass[_native.Epoch, Subgraph]):
    """One pass of `Subgraph`s, from `Snapshot.sample_epoch` or `Snapshot.sample_links`.

    All threads sample ahead of the caller. It may be dropped half-way.
    """

    def __init__(
        self,
        native: _native.Epoch,
        names: Names,
        gpu: _native.Device | None,
        notify: Callable[[], None],
    ) -> None:
        super().__init__(native, names)
        self._gpu = gpu
        self._notify = notify
        self._length = native.batch_count()

    def __len__(self) -> int:
        """This rank's batches, less those that `skip` and `step` pass over."""
        return self._length

    def __next__(self) -> Subgraph:
        self._notify()
        if self._gpu is None:
            return host_subgraph(self._take(_native.Epoch.next), self._names)
        return _gpu_subgraph(self._take(_native.Epoch.next_on_gpu), self._names, self._gpu)

    def stats(self) -> SampleStats:
        """The device that ran, and the totals of the batches so far."""
        return copied(SampleStats, self._take(_native.Epoch.stats))


class RowLoader(_Pass[_native.RowLoader, RowBatch]):
    """One pass of `RowBatch`es over a table, in nearly random order, from `Snapshot.load_rows`."""

    def __next__(self) -> RowBatch:
        native = self._take(_native.RowLoader.next)
        columns = host_columns(native.columns, self._names)
        return RowBatch(
            indices=native.indices, columns={column.name: rows for column, rows in columns.items()}
        )
