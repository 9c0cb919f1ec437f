"""A snapshot with the face of PyG's `Data` or `HeteroData`."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import torch.distributed

from .._database import Database
from .._errors import InvalidArgumentError, NotFoundError
from .._keywords import PathLike
from .._options import OpenOptions
from .._schema import Column, EdgeType
from .._snapshot import Snapshot

if TYPE_CHECKING:
    from typing_extensions import Unpack

# PyG's names. In a homogeneous graph, None.
NodeKey = str | None
EdgeKey = tuple[str, str, str] | None


def to_tensor(array: Any, column: Column | None = None) -> torch.Tensor:
    """Shares the memory. Dates become their ticks."""
    if not isinstance(array, np.ndarray):
        return array if isinstance(array, torch.Tensor) else torch.from_dlpack(array)
    if column and column.dtype == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array.view(np.int64) if array.dtype.kind == "M" else array)


def to_attribute(rows: Any, column: Column, device: torch.device) -> Any:
    """Text stays on the host, as a list."""
    if isinstance(rows, np.ndarray) and rows.dtype == object:
        return rows.tolist()
    return to_tensor(rows, column).to(device)


class Types:
    """A snapshot's types by PyG's names, in the schema's order."""

    def __init__(self, snapshot: Snapshot) -> None:
        schema = snapshot.schema
        self.is_hetero = any(any(type.name) for type in schema.edge_types)
        self.nodes = {self.node_key(type): type for type in schema.vertex_types}
        self.edges = {self.edge_key(type.name): type for type in schema.edge_types}

    def node_key(self, type: str) -> NodeKey:
        return (type or "node") if self.is_hetero else None

    def edge_key(self, name: tuple[str, str, str]) -> EdgeKey:
        source, relation, target = name
        return (source or "node", relation or "to", target or "node") if self.is_hetero else None

    def key_of(self, column: Column) -> NodeKey | EdgeKey:
        return (
            self.node_key(column.type)
            if isinstance(column.type, str)
            else self.edge_key(column.type)
        )

    def find_node(self, name: object) -> NodeKey:
        return self._only([key for key in self.nodes if name in (None, key)], name, self.nodes)  # type: ignore[no-any-return]

    def find_edge(self, name: object) -> EdgeKey:
        """Also takes a relation alone, or the two ends."""
        name = tuple(name) if isinstance(name, list) else name
        if isinstance(name, tuple) and name in self.edges:
            return name
        found = [
            key
            for key in self.edges
            if name is None or (key and name in (key, key[1], key[::2], "__".join(key)))
        ]
        return self._only(found, name, self.edges)  # type: ignore[no-any-return]

    def _only(self, found: list[Any], name: object, known: dict[Any, Any]) -> Any:
        if len(found) == 1:
            return found[0]
        if found:
            raise InvalidArgumentError(
                f"more than one type fits, so name one of {found} with the inputs"
            )
        raise NotFoundError(
            f"the graph has no type {name!r}; it has {list(known) if self.is_hetero else 'none'}"
        )


class _Store:
    """The vertices or the edges of one type. An attribute reads a whole column, and keeps it."""

    def __init__(self, snapshot: Snapshot, device: torch.device, *types: str | EdgeType) -> None:
        names = {type if isinstance(type, str) else type.name for type in types}
        columns = {one.name: one for one in snapshot.schema.columns if one.type in names}
        vars(self).update(snapshot=snapshot, device=device, _owners=types, _columns=columns)

    snapshot: Snapshot
    device: torch.device
    _owners: tuple[str | EdgeType, ...]
    _columns: dict[str, Column]

    @property
    def num_nodes(self) -> int:
        """The number of vertex indices, in which a removed vertex keeps its place."""
        return sum(
            self.snapshot.index_count(type) for type in self._owners if isinstance(type, str)
        )

    @property
    def num_edges(self) -> int:
        """The number of edges."""
        return sum(
            self.snapshot.edge_count(type.name)
            for type in self._owners
            if isinstance(type, EdgeType)
        )

    @property
    def num_node_features(self) -> Any:
        """The width of the column x, or 0; for a whole graph with types, a dict by type."""
        return self._width("x")

    num_features = num_node_features

    @property
    def num_edge_features(self) -> Any:
        """The width of the column edge_attr, or 0; for a whole graph with types, a dict by type."""
        return self._width("edge_attr")

    def _width(self, name: str) -> Any:
        return math.prod(self._columns[name].shape[-1:]) if name in self._columns else 0

    def keys(self) -> list[str]:
        return [*self._columns, *["edge_index"] * isinstance(self._owners[-1], EdgeType)]

    def __contains__(self, name: str) -> bool:
        return name in self.keys()

    def __getitem__(self, name: Any) -> Any:
        return getattr(self, name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in self.keys():
            raise AttributeError(
                f"the store has no {name!r} here, but {self.keys()}; "
                "PyG's transforms and splits come before edgeloam.create"
            )
        if column := self._columns.get(name):
            ids = self.snapshot.edge_ids(column.type) if column.of_edges else None
            rows = to_attribute(self.snapshot.gather(name, ids, column.type), column, self.device)
        else:
            rows = to_tensor(self.snapshot.edge_index(self._owners[-1].name)).to(self.device)  # type: ignore[union-attr]
        vars(self)[name] = rows
        return rows

    def __setattr__(self, name: str, _: object) -> None:
        raise AttributeError(
            f"a snapshot never changes: store {name!r} with Database.import_column, "
            "or set it in a transform"
        )


class StoredData(_Store):
    """Stands in for `Data` or `HeteroData`, and gives the loaders a snapshot and a device.

    It reads nothing until it is asked. `data.y`, `data["paper"].train_mask` and `data.edge_index`
    then read that much whole, so prefer `data.num_features` to `data.x.size(1)`.
    """

    _types: Types
    _stores: dict[NodeKey | EdgeKey, _Store]

    def __init__(self, snapshot: Snapshot, device: torch.device | str | int = "cpu") -> None:
        types, device = Types(snapshot), torch.device(device)
        if device.type not in ("cpu", "cuda"):
            raise InvalidArgumentError(f"batches are made on cpu or cuda, not on {device}")
        if device.type == "cuda" and device.index is None:
            device = torch.device("cuda", torch.cuda.current_device())
        super().__init__(snapshot, device, *types.nodes.values(), *types.edges.values())
        vars(self).update(_types=types, _stores={})

    def __reduce__(self) -> tuple[Any, ...]:
        return (StoredData, (self.snapshot, self.device))

    def __repr__(self) -> str:
        return f"StoredData({self.snapshot}, device={self.device})"

    def to(
        self, device: torch.device | str | int, *_names: str, non_blocking: bool = False
    ) -> StoredData:
        """On a GPU, the loaders sample and gather there, and their batches never leave it.

        A server's batches are copied there.
        """
        return StoredData(self.snapshot, device)

    def cuda(self, device: int | None = None) -> StoredData:
        """The same snapshot, with batches on that GPU or else on the current one."""
        return self.to("cuda" if device is None else device)

    def cpu(self) -> StoredData:
        """The same snapshot, with batches on the host."""
        return self.to("cpu")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not (name.endswith("_dict") and self._types.is_hetero):
            return super().__getattr__(name)
        name = name.removesuffix("_dict")
        keys = (*self.node_types, *self.edge_types)
        return {key: self[key][name] for key in keys if name in self[key]}

    def _width(self, name: str) -> Any:
        if not self._types.is_hetero:
            return super()._width(name)
        return {
            key: self[key]._width(name)
            for key in (self.node_types if name == "x" else self.edge_types)
        }

    @property
    def node_types(self) -> list[str]:
        """The vertex types by PyG's names; empty for a plain graph."""
        return [key for key in self._types.nodes if key]

    @property
    def edge_types(self) -> list[tuple[str, str, str]]:
        """The edge types as (source, relation, target); empty for a plain graph."""
        return [key for key in self._types.edges if key]

    def metadata(self) -> tuple[list[str], list[tuple[str, str, str]]]:
        """The vertex types and the edge types, as `to_hetero` takes them."""
        return self.node_types, self.edge_types

    def keys(self) -> list[str]:
        """The attributes that can be read. With types there are none here: ask `data[type]`."""
        return [] if self._types.is_hetero else super().keys()

    def __getitem__(self, name: Any) -> Any:
        if not self._types.is_hetero:
            return super().__getitem__(name)
        is_node = isinstance(name, str) and name in self._types.nodes
        key = name if is_node else self._types.find_edge(name)
        type = self._types.nodes[key] if is_node else self._types.edges[key]  # type: ignore[index]
        return self._stores.setdefault(key, _Store(self.snapshot, self.device, type))


def load(
    store: PathLike | Database | Snapshot,
    *,
    distributed: bool = False,
    **options: Unpack[OpenOptions],
) -> StoredData:
    """The latest snapshot of a store, with the options of `edgeloam.open`.

    With `distributed`, all ranks of `torch.distributed` call it, and get the one that rank 0 sees.
    """
    if isinstance(store, str | os.PathLike):
        store = Database(store, **options)
    elif options:
        raise TypeError(f"{', '.join(options)} must be given where the store is opened")
    if isinstance(store, Snapshot):
        return StoredData(store)
    if not isinstance(store, Database):
        raise TypeError(f"expected a path, a Database or a Snapshot, not {type(store).__name__}")
    if not distributed:
        return StoredData(store.snapshot())
    first = store.snapshot() if torch.distributed.get_rank() == 0 else None
    key = [first.key if first else None]
    torch.distributed.broadcast_object_list(key)
    snapshot = first or store.snapshot(key[0])
    torch.distributed.barrier()  # Rank 0 holds it until all do.
    return StoredData(snapshot)


def as_stored(data: Any) -> StoredData:
    return data if isinstance(data, StoredData) else load(data)
