"""A snapshot as PyG's `Data` or `HeteroData`."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import torch
import torch.distributed
from torch_geometric.data import Data, HeteroData
from torch_geometric.data.storage import recursive_apply

from .._database import Database
from .._errors import Error, InvalidArgumentError, NotFoundError
from .._keywords import PathLike
from .._options import OpenOptions
from .._snapshot import Snapshot
from ._attributes import (
    Attributes,
    StoredColumn,
    StoredEdges,
    StoredGraph,
    StoredNodes,
    StoredRelation,
)
from ._types import Types

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


def _checked(device: torch.device | str | int) -> torch.device:
    device = torch.device(device)
    if device.type not in ("cpu", "cuda"):
        raise InvalidArgumentError(f"batches are made on cpu or cuda, not on {device}")
    if device.type == "cuda" and device.index is None:
        return torch.device("cuda", torch.cuda.current_device())
    return device


def _entries(snapshot: Snapshot, types: Types) -> dict[Any, dict[str, Any]]:
    """By the key of a storage. A removed vertex keeps its place."""
    entries: dict[Any, dict[str, Any]] = {key: {} for key in (*types.nodes, *types.shown_edges)}
    # Where a plain graph has one name for both, it stands for the vertices' column.
    for column in sorted(snapshot.schema.columns, key=lambda one: one.of_edges):
        entries[types.key_of(column)].setdefault(column.name, StoredColumn(snapshot, column))
    for key, vertex_type in types.nodes.items():
        entries[key]["num_nodes"] = snapshot.index_count(vertex_type)
    for edge_key, edge_type in types.shown_edges.items():
        entries[edge_key]["edge_index"] = StoredEdges(snapshot, edge_type)
    return entries


class StoredData:
    """A `Data`, or with types a `HeteroData`, whose attributes stay in a snapshot.

    It reads nothing until it is asked. `data.y`, `data["paper"].train_mask` and `data.edge_index`
    then read that much whole, so prefer `data.num_features` to `data.x.size(1)`. An attribute that
    is set, changed or deleted is so in the loaders' next epoch. The store stays as it is.
    """

    _snapshot: Snapshot
    _device: torch.device
    _types: Types

    def __new__(cls, snapshot: Snapshot | None = None, device: object = None) -> Any:
        if cls is StoredData and snapshot is not None:
            return object.__new__(_StoredHeteroData if Types(snapshot).is_hetero else _StoredData)
        return object.__new__(cls)

    def __init__(self, snapshot: Snapshot, device: torch.device | str | int = "cpu") -> None:
        super().__init__()
        types = Types(snapshot)
        vars(self).update(_snapshot=snapshot, _device=_checked(device), _types=types)
        for key, entries in _entries(snapshot, types).items():
            self._add_storage(key)._mapping = Attributes(entries, self._device)

    if TYPE_CHECKING:  # PyG's class has these.

        def __getattr__(self, name: str) -> Any: ...
        def __getitem__(self, name: Any) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> None:
        own = getattr(type(self), name, None)
        if isinstance(own, property) and own.fset is None:
            raise AttributeError(
                f"{name} cannot be set; an attribute of that name is data[{name!r}]"
            )
        super().__setattr__(name, value)

    @property
    def snapshot(self) -> Snapshot:
        """The graph that it shows."""
        return self._snapshot

    @property
    def device(self) -> torch.device:
        """Where its attributes and its loaders' batches are."""
        return self._device

    @property
    def is_cuda(self) -> bool:
        return bool(self._device.type == "cuda")

    def __repr__(self) -> str:
        return f"StoredData({self.snapshot}, device={self.device})"

    def to(
        self, device: torch.device | str | int, *names: str, non_blocking: bool = False
    ) -> StoredData:
        """The same snapshot and attributes, with batches on that device.

        On a GPU, the loaders sample and gather there, beside the model. Of the attributes that the
        user has set, `names` may choose those that move.
        """
        moved, device = copy.copy(self), _checked(device)
        object.__setattr__(moved, "_device", device)

        def move(value: Any) -> Any:
            return value.to(device=device, non_blocking=non_blocking)

        for store in moved.stores:
            if isinstance(store._mapping, Attributes):
                store._mapping = Attributes(store._mapping.unread(), device)
            for name in list(store):
                is_stored = isinstance(store._mapping, Attributes) and store._mapping.stored(name)
                if not is_stored and (not names or name in names):
                    store[name] = recursive_apply(store[name], move)
        return moved

    def cuda(
        self, device: int | None = None, *names: str, non_blocking: bool = False
    ) -> StoredData:
        """The same, with batches on that GPU or else on the current one."""
        return self.to("cuda" if device is None else device, *names, non_blocking=non_blocking)

    def cpu(self, *names: str) -> StoredData:
        """The same, with batches on the host."""
        return self.to("cpu", *names)

    def clone(self) -> StoredData:
        """A copy of the attributes that the user has set. It reads no others."""
        return copy.deepcopy(self)


class _StoredData(StoredData, Data):  # type: ignore[misc, unused-ignore]
    def _add_storage(self, _key: None) -> Any:
        object.__setattr__(self, "_store", StoredGraph(_parent=self))
        return self._store

    @property
    def node_types(self) -> list[str]:
        return []

    @property
    def edge_types(self) -> list[tuple[str, str, str]]:
        return []

    def metadata(self) -> tuple[list[str], list[tuple[str, str, str]]]:
        return [], []

    def keys(self) -> list[str]:
        return list(self._store.keys())


class _StoredHeteroData(StoredData, HeteroData):  # type: ignore[misc, unused-ignore]
    def _add_storage(self, key: Any) -> Any:
        if isinstance(key, str):
            return self._node_store_dict.setdefault(key, StoredNodes(_parent=self, _key=key))
        return self._edge_store_dict.setdefault(key, StoredRelation(_parent=self, _key=key))

    def keys(self) -> list[str]:
        """Those of the whole graph. For the others, ask `data[type]`."""
        return list(self._global_store)

    def __contains__(self, name: object) -> bool:
        return any(name in store for store in self.stores)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, name: Any) -> Any:
        """Unlike PyG, it makes no new type of a name that is misspelled."""
        if isinstance(name, str) and (name in self._node_store_dict or name in self._global_store):
            return HeteroData.__getitem__(self, name)
        try:
            return HeteroData.__getitem__(self, self._types.find_edge(name))
        except NotFoundError as error:
            raise NotFoundError(f"{error}. Whatever adds a type goes before create") from None


def _has_shards(path: PathLike) -> bool:
    """All ranks decide alike, so that one whose folder is missing fails with the others."""
    if not torch.distributed.is_initialized():
        return True  # Opening says what is missing.
    are_stores = [None] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(are_stores, os.path.exists(os.path.join(path, "EDGELOAM")))
    return not all(are_stores)


def _on_all_ranks(work: Callable[[], T]) -> T:
    """It fails on all if it does on one, since the others would wait for that one."""
    failures: list[Any] = [None] * torch.distributed.get_world_size()
    try:
        result = work()
    except Error as error:
        torch.distributed.all_gather_object(failures, (type(error), str(error)))
        raise
    torch.distributed.all_gather_object(failures, None)
    for rank, failure in enumerate(failures):
        if failure:
            raise failure[0](f"on rank {rank}: {failure[1]}")
    return result


def _rank_zeros_snapshot(store: Database) -> Snapshot:
    first = _on_all_ranks(lambda: None if torch.distributed.get_rank() else store.snapshot())
    key = [first.key if first else None]
    torch.distributed.broadcast_object_list(key)
    return _on_all_ranks(lambda: first or store.snapshot(key[0]))  # Rank 0 holds it until all do.


def load(
    store: PathLike | Database | Snapshot,
    *,
    distributed: bool = False,
    **options: Unpack[OpenOptions],
) -> StoredData:
    """The latest snapshot of a store, with the options of `edgeloam.open`.

    With `distributed`, all ranks of `torch.distributed` call it, and get the one that rank 0 sees.
    The path may then be a folder of shards, of which each rank opens its own.
    """
    if isinstance(store, str | os.PathLike):
        if distributed and not _has_shards(store):
            store = _on_all_ranks(partial(Database, store, **options))
        else:
            store = Database(store, distributed=distributed, **options)
    elif options:
        raise TypeError(f"{', '.join(options)} must be given where the store is opened")
    if isinstance(store, Snapshot):
        return StoredData(store)
    if not isinstance(store, Database):
        raise TypeError(f"expected a path, a Database or a Snapshot, not {type(store).__name__}")
    if not distributed:
        return StoredData(store.snapshot())
    return StoredData(_rank_zeros_snapshot(store))


def as_stored(data: Any) -> StoredData:
    return data if isinstance(data, StoredData) else load(data)
