"""Which attributes an epoch's batches get, and where each comes from."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data, HeteroData

from .._errors import NotFoundError, UnsupportedError
from .._schema import Column, EdgeType
from .._snapshot import Snapshot
from ._attributes import Stored, StoredColumn
from ._data import StoredData
from ._graphs import Graph
from ._types import storage_of, to_tensor

Fields = dict[str, Any]
# By the key of a type. In a graph with no types, vertices and edges share the key None.
FieldsByType = dict[Any, Fields]


def _selected(value: Any, indices: torch.Tensor, dimension: int) -> Any:
    if isinstance(value, torch.Tensor):
        return value.index_select(dimension, indices.to(value.device))
    if isinstance(value, np.ndarray):
        rows = np.take(value, indices.cpu().numpy(), dimension)
        return to_tensor(np.asarray(rows)) if rows.dtype.kind in "biuf" else rows
    if isinstance(value, list | tuple):
        return [value[index] for index in indices.tolist()]
    return value[indices.to(value.device)]  # a TensorFrame


def places_of_edges(snapshot: Snapshot, type: EdgeType) -> torch.Tensor | None:
    """By edge id, its first place in `edge_index`. None where that is the id itself."""
    if snapshot.edge_count(type.name) == snapshot.edge_id_count(type.name) and not type.undirected:
        return None
    ids = np.arange(snapshot.edge_id_count(type.name))
    return to_tensor(snapshot.edge_ids(type.name).searchsorted(ids))


class Contents:
    """It is settled when the epoch begins. `wanted` names the attributes with rows, if not all."""

    def __init__(self, graph: Graph, wanted: Sequence[str] | None, has_edge_ids: bool) -> None:
        self._graph, self._has_edge_ids = graph, has_edge_ids
        self._wanted = [wanted] if isinstance(wanted, str) else wanted
        self._stored: list[tuple[Any, str, Stored]] = []
        self._in_memory: list[tuple[Any, str, bool, Callable[[torch.Tensor], Any]]] = []
        self._counted: list[Any] = []
        self._edge_places: dict[Any, Callable[[FieldsByType, FieldsByType], torch.Tensor]] = {}
        view = graph.view
        is_own_class = not isinstance(view, StoredData)
        self.template = (
            copy.copy(view) if is_own_class else HeteroData() if graph.types.is_hetero else Data()
        )
        """A batch of the right class, with the attributes of the whole graph."""
        for store in self.template.stores:
            vars(store)["_mapping"] = {}
        names = set()
        for store in graph.storages():
            own = storage_of(self.template, store._key)
            for name in store:
                names.add(name)
                if not self._add(store, name):
                    own[name] = store[name]
        self._fetched = graph.features.get_all_tensor_attrs() if graph.features is not None else []
        for name in set(self._wanted or ()) - names - {one.attr_name for one in self._fetched}:
            raise NotFoundError(f"columns names {name!r}, and the graph has {sorted(names)}")

    def _is_wanted(self, name: str) -> bool:
        return self._wanted is None or name in self._wanted

    def _add(self, store: Any, name: str) -> bool:
        """False for an attribute of the whole graph."""
        key = store._key
        if name == "num_nodes" and key in self._graph.types.nodes:
            self._counted += [key] * self._graph.counts_nodes
        elif name == "edge_index":
            pass
        elif stored := self._graph.stored(store, name):
            self._add_stored(key, name, stored)
        elif (key is None and self._graph.types.is_hetero) or name == "edge_label_index":
            return False
        elif (of_nodes := store.is_node_attr(name)) or store.is_edge_attr(name):
            value = store[name]
            dimension = store._parent().__cat_dim__(name, value, store)
            if not isinstance(dimension, int):
                raise UnsupportedError(f"a batch cannot have a part of the attribute {name!r}")
            if self._is_wanted(name) and (of_nodes or self._can_select_edges(key, name)):
                self._in_memory.append(
                    (key, name, of_nodes, lambda indices: _selected(value, indices, dimension))
                )
        else:
            return False
        return True

    def _add_stored(self, key: Any, name: str, stored: Stored) -> None:
        is_text = isinstance(stored, StoredColumn) and stored.column.kind == "text"
        is_usual = not is_text and (self._has_edge_ids or not stored.of_edges)
        if is_usual if self._wanted is None else name in self._wanted:
            self._stored.append((key, name, stored))

    def _can_select_edges(self, key: Any, name: str) -> bool:
        snapshot, type = self._graph.snapshot, self._graph.types.edges[key]
        if not all(one.has_ids for one in snapshot.schema.edge_types):
            raise UnsupportedError(
                f"the attribute {name!r} has a row for each edge, and the store has no edge ids to "
                "find those by: create it with edge_ids=True"
            )
        if not self._has_edge_ids or key in self._edge_places:
            return self._has_edge_ids
        places = places_of_edges(snapshot, type)
        sources = to_tensor(snapshot.edge_index(type.name)[0]) if type.undirected else None

        def places_in(nodes: FieldsByType, edges: FieldsByType) -> torch.Tensor:
            ids = edges[key]["e_id"]
            if places is None:
                return ids
            first = places[ids.cpu()]
            if sources is None:
                return first
            own_sources = nodes[key and key[0]]["n_id"][edges[key]["edge_index"][0]].cpu()
            return first + (sources[first] != own_sources)  # The other direction follows it.

        self._edge_places[key] = places_in
        return True

    @property
    def columns(self) -> list[str]:
        """The names of those that the sample must come with."""
        return list({one.name: None for _, _, stored in self._stored for one in stored.columns})

    @property
    def needs_host(self) -> bool:
        return any(stored.needs_host for _, _, stored in self._stored)

    @property
    def is_all_gathered(self) -> bool:
        """Whether every tensor of a batch comes from the sample itself."""
        has_constants = any(len(store) for store in self.template.stores)
        return not (self._in_memory or self._fetched or self.needs_host or has_constants)

    def add_to(
        self, nodes: FieldsByType, edges: FieldsByType, rows: Mapping[Column, torch.Tensor]
    ) -> None:
        """An attribute called n_id or e_id takes the place of the sample's own, as in PyG."""
        added = [(nodes[key], "num_nodes", len(nodes[key]["n_id"])) for key in self._counted]
        for key, name, stored in self._stored:
            own = (edges if stored.of_edges else nodes)[key]
            added.append((own, name, stored.of_batch(rows, own.get("n_id"))))
        for key, name, of_nodes, select in self._in_memory:
            indices = nodes[key]["n_id"] if of_nodes else self._edge_places[key](nodes, edges)
            added.append(((nodes if of_nodes else edges)[key], name, select(indices)))
        if self._fetched:
            asked = [copy.copy(one) for one in self._fetched if self._is_wanted(one.attr_name)]
            asked = [one for one in asked if one.group_name in nodes]
            for one in asked:
                one.index = nodes[one.group_name]["n_id"]
            for one, value in zip(asked, self._graph.features.multi_get_tensor(asked), strict=True):
                added.append((nodes[one.group_name], one.attr_name, value))
        for own, name, value in added:
            own[name] = value
