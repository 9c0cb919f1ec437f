"""A store's types and values, as PyG has them."""

from typing import Any

import numpy as np
import torch

from .._errors import InvalidArgumentError, NotFoundError
from .._schema import Column
from .._snapshot import Snapshot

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


def storage_of(data: Any, key: NodeKey | EdgeKey) -> Any:
    """It is made if it is missing. `data[key]` would take a relation of a vertex type's name."""
    if key is None:
        return data.stores[0]
    return data.get_node_store(key) if isinstance(key, str) else data.get_edge_store(*key)


class Types:
    """A snapshot's types by PyG's names, in the schema's order."""

    def __init__(self, snapshot: Snapshot) -> None:
        schema = snapshot.schema
        self.is_hetero = any(any(type.name) for type in schema.edge_types)
        self.nodes = {self.node_key(type): type for type in schema.vertex_types}
        self.edges = {self.edge_key(type.name): type for type in schema.edge_types}
        first = schema.edge_types[0]
        is_stand_in = first.source_type and not first.relation and not snapshot.edge_count()
        self.shown_edges = {} if is_stand_in else self.edges
        """Without the one that stands in where a graph with types has no edge type."""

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
