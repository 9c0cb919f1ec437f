"""What a loader is given, as a snapshot to sample and the attributes that its batches get.

PyG's own `Data` is copied to a scratch store. Of another back end only the edges are, and its
features are fetched for each batch.
"""

import copy
import operator
from collections.abc import Iterator
from typing import Any

import torch
import torch_geometric.data
from torch_geometric.data import Data, HeteroData

from .._errors import InvalidArgumentError, UnsupportedError
from .._pyg_data import is_column, is_sparse
from .._snapshot import Snapshot
from ._attributes import Attributes, Seen, Stored, StoredColumn
from ._back_end import FeatureStore, GraphStore
from ._data import StoredData, as_stored
from ._scratch import scratch_snapshot
from ._types import Types, storage_of, to_tensor


class Graph:
    """`data` is the user's, who may edit it between epochs."""

    features: Any = None
    """Another back end's `FeatureStore`."""
    counts_nodes = False
    """Whether a `num_nodes` among the attributes goes to the batches."""

    def __init__(self, data: Any, snapshot: Snapshot) -> None:
        self.data, self.snapshot, self.types = data, snapshot, Types(snapshot)
        self.view = data
        """A `Data` or a `HeteroData` with the attributes, even where `data` is a pair."""

    @property
    def device(self) -> torch.device:
        return self.view.device

    def stored(self, store: Any, name: str) -> Stored | None:
        """None for an attribute that is in memory only."""
        return store._mapping.stored(name) if isinstance(store._mapping, Attributes) else None

    def is_of(self, data: Any) -> bool:
        if isinstance(data, tuple | list):
            return isinstance(self.data, tuple | list) and all(map(operator.is_, data, self.data))
        if isinstance(data, Data | HeteroData):
            return data is self.data
        return as_stored(data).snapshot.key == self.snapshot.key

    def look_for_edits(self) -> None:
        for seen in self._all_seen():
            seen.look_for_edits()

    def _all_seen(self) -> list[Seen]:
        mappings = (store._mapping for store in self.view.stores)
        return [seen for one in mappings if isinstance(one, Attributes) for seen in one.seen()]

    def storages(self) -> Iterator[Any]:
        """Throws if they no longer show the snapshot's vertices and edges."""
        keys = {store._key for store in self.view.stores}
        for key in keys & self.types.edges.keys() - {None}:
            for end in {key[0], key[2]} - keys:
                _refuse(f"the type {end!r} was deleted, and not its edges {key}")
        for store in self.view.stores:
            key, types = store._key, self.types
            if key is not None and key not in types.nodes and key not in types.edges:
                if len(store):
                    _refuse(f"the type {key!r} was added")
                continue
            if key in types.nodes and "num_nodes" in store:
                count = self.snapshot.index_count(types.nodes[key])
                if store["num_nodes"] != count:
                    _refuse(f"num_nodes is {store['num_nodes']}, and not {count}")
            if key in types.edges and not self._has_same_edges(store):
                _refuse(f"edge_index{f' of {key}' if key else ''} was changed")
            yield store

    def _has_same_edges(self, store: Any) -> bool:
        if "edge_index" not in store:
            return not self.snapshot.edge_count(self.types.edges[store._key].name)
        return bool(self.stored(store, "edge_index")) or self._equals_stored_edges(store)

    def _equals_stored_edges(self, store: Any) -> bool:
        stored = to_tensor(self.snapshot.edge_index(self.types.edges[store._key].name))
        return bool(torch.equal(torch.as_tensor(store["edge_index"]).cpu().long(), stored))


def _refuse(change: str) -> None:
    raise UnsupportedError(
        f"a loader samples the graph that it was given, and since then {change}: "
        "change vertices and edges before `create`, or through a Database"
    )


class _CopiedGraph(Graph):
    counts_nodes = True

    def __init__(self, data: Any, weight: str | None, time: str | None, links: Any) -> None:
        self._seen: dict[tuple[Any, str], Seen] = {}
        copied = copy.copy(data)
        for store in copied.node_stores:
            store.num_nodes = store.num_nodes
        for store in copied.stores:
            for name in [name for name in store if name != "num_nodes"]:
                value = store[name]
                is_plain = not is_sparse(value) and not getattr(value, "requires_grad", False)
                if name in ("edge_index", "adj_t", "adj", weight, time) or (
                    is_plain and is_column(store, name)
                ):
                    self._seen[store._key, name] = Seen(value)
        for store in copied.stores:
            for name in list(store):
                if name != "num_nodes" and (store._key, name) not in self._seen:
                    del store[name]
        if isinstance(copied, HeteroData) and isinstance(links, tuple):
            key = copied._to_canonical(links)
            if len(key) == 3 and {key[0], key[2]} <= set(copied.node_types):
                copied.get_edge_store(*key)  # PyG lets links be of a type with no edges.
        super().__init__(data, scratch_snapshot(copied, weight=weight, time=time))
        self._columns = {
            (self.types.key_of(column), column.name): StoredColumn(self.snapshot, column)
            for column in self.snapshot.schema.columns
        }

    @property
    def device(self) -> torch.device:
        values = (value for store in self.view.stores for value in store.values())
        on_gpu = (value.device for value in values if torch.is_tensor(value) and value.is_cuda)
        return next(on_gpu, torch.device("cpu"))

    def _all_seen(self) -> list[Seen]:
        return list(self._seen.values())

    def stored(self, store: Any, name: str) -> Stored | None:
        seen = self._seen.get((store._key, name))
        is_same = seen and seen.is_still(store[name])
        return self._columns.get((store._key, name)) if is_same else None

    def _equals_stored_edges(self, store: Any) -> bool:
        seen = self._seen.get((store._key, "edge_index"))
        if seen and seen.is_still(store["edge_index"]):
            return True
        if is_equal := super()._equals_stored_edges(store):  # as after a move to a GPU
            self._seen[store._key, "edge_index"] = Seen(store["edge_index"])
        return is_equal


def _structure_of(features: Any, graph: Any, time: str | None) -> Any:
    attributes, edges = features.get_all_tensor_attrs(), graph.get_all_edge_attrs()
    is_hetero = any(one.edge_type for one in edges) or any(one.group_name for one in attributes)
    data = HeteroData() if is_hetero else Data()
    counts: dict[Any, int] = {}
    for edge in edges:
        key = edge.edge_type
        rows, columns, _ = graph.coo([key] if key else None)
        ends = torch.stack([rows[key], columns[key]] if key else [rows, columns])
        storage_of(data, key).edge_index = ends
        for end, place in ((0, 0), (1, 2)):
            size = edge.size[end] if edge.size else int(ends[end].max()) + 1 if ends.numel() else 0
            counts[key and key[place]] = max(counts.get(key and key[place], 0), size)
    for attribute in attributes:
        group, name = attribute.group_name, attribute.attr_name
        if name == time:
            whole = copy.copy(attribute)
            whole.index = None
            storage_of(data, group)[name] = features.get_tensor(whole)
        elif not isinstance(group, tuple) and group not in counts:
            counts[group] = features.get_tensor_size(group_name=group, attr_name=name)[0]
    for key, count in counts.items():
        storage_of(data, key).num_nodes = count
    return data


class _OtherBackEnd(_CopiedGraph):
    def __init__(self, stores: Any, weight: str | None, time: str | None, links: Any) -> None:
        if weight is not None:
            raise UnsupportedError("weight_attr is not for a (FeatureStore, GraphStore) pair")
        super().__init__(_structure_of(stores[0], stores[1], time), None, time, links)
        self.data, self.features = stores, stores[0]


class _OurBackEnd(Graph):
    def __init__(self, stores: Any) -> None:
        super().__init__(stores[1]._data, stores[1]._data.snapshot)
        self.data = stores
        if not isinstance(stores[0], FeatureStore):
            self.features = stores[0]
            self.view = copy.copy(self.view)
            for store in self.view.stores:
                for name in set(store) - {"edge_index", "num_nodes"}:
                    del store[name]
        elif stores[0]._data.snapshot.key != self.snapshot.key:
            raise InvalidArgumentError("the FeatureStore and the GraphStore differ in snapshot")
        else:
            list(self.storages())  # Throws if the GraphStore's edges were changed.
            self.view = stores[0]._data


def graph_of(data: Any, weight: str | None, time: str | None, links: Any = None) -> Graph:
    """`links` is the type of a loader's links, if it has any."""
    if isinstance(data, tuple | list) and len(data) == 2:
        if not isinstance(data[1], torch_geometric.data.GraphStore):
            raise TypeError("a pair is a FeatureStore and a GraphStore")
        is_ours = isinstance(data[1], GraphStore)
        return _OurBackEnd(data) if is_ours else _OtherBackEnd(data, weight, time, links)
    if isinstance(data, Data | HeteroData) and not isinstance(data, StoredData):
        return _CopiedGraph(data, weight, time, links)
    stored = as_stored(data)
    return Graph(stored, stored.snapshot)
