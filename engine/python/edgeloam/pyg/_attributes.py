"""PyG's storages, with attributes that stay in the store until they are asked for."""

from __future__ import annotations

import abc
import copy
import math
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

import torch
from torch_geometric.data.storage import EdgeStorage, GlobalStorage, NodeStorage

from .._schema import Column, EdgeType
from .._snapshot import Snapshot
from ._types import to_attribute, to_tensor


class Stored(abc.ABC):
    """An attribute that is made from a snapshot's columns. It never changes."""

    snapshot: Snapshot
    columns: tuple[Column, ...] = ()
    of_edges = False
    needs_host = False
    """Whether `of_batch` works on the host's arrays only."""

    @abc.abstractmethod
    def whole(self, device: torch.device) -> Any: ...

    @abc.abstractmethod
    def of_batch(self, rows: Mapping[Column, torch.Tensor], indices: torch.Tensor | None) -> Any:
        """`rows` has the batch's rows of at least its columns, with dates and words as integers."""

    def __deepcopy__(self, _: object) -> Stored:
        return self


class StoredColumn(Stored):
    def __init__(self, snapshot: Snapshot, column: Column) -> None:
        self.snapshot, self.column = snapshot, column
        self.columns, self.of_edges = (column,), column.of_edges

    def whole(self, device: torch.device) -> Any:
        column = self.column
        ids = self.snapshot.edge_ids(column.type) if column.of_edges else None
        return to_attribute(self.snapshot.gather(column.name, ids, column.type), column, device)

    def of_batch(self, rows: Mapping[Column, torch.Tensor], indices: torch.Tensor | None) -> Any:
        column = self.column
        if column.kind != "text":
            return rows[column]
        return self.snapshot.words(column.name, rows[column], column.type).tolist()


class StoredEdges(Stored):
    of_edges = True

    def __init__(self, snapshot: Snapshot, type: EdgeType) -> None:
        self.snapshot, self.type = snapshot, type

    def whole(self, device: torch.device) -> torch.Tensor:
        return to_tensor(self.snapshot.edge_index(self.type.name)).to(device)

    def of_batch(self, rows: Mapping[Column, torch.Tensor], indices: torch.Tensor | None) -> Any:
        raise TypeError("a batch's edges come from its sample")


class Seen:
    """Tells whether a value is still the one that was seen, and has not been changed in place."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self._version, self._sum = self._version_now(), self._sum_now()

    def look_for_edits(self) -> None:
        """Reads it through, since PyTorch counts no edit by way of `numpy()` or `.data`."""
        if self._sum != self._sum_now():
            self._version = -1

    def _sum_now(self) -> int:
        value = self.value
        if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
            return 0
        data = value.detach().contiguous().view(-1).view(torch.uint8)
        whole = 0 if data.storage_offset() % 8 else len(data) // 8 * 8
        return int(data[whole:].sum()) + (int(data[:whole].view(torch.int64).sum()) if whole else 0)

    def _version_now(self) -> int:
        counts = isinstance(self.value, torch.Tensor) and not self.value.is_inference()
        return int(self.value._version) if counts else 0

    def is_still(self, value: Any) -> bool:
        is_trained = getattr(value, "requires_grad", False)
        return value is self.value and self._version_now() == self._version and not is_trained


class Attributes(MutableMapping[str, Any]):
    """It reads a `Stored` whole at the first use, and keeps that. An edit of it takes its place."""

    def __init__(self, entries: Mapping[str, Any], device: torch.device) -> None:
        self.device = device
        self._entries = dict(entries)
        self._read: dict[str, Seen] = {}

    def stored(self, name: str) -> Stored | None:
        """None for one that is missing, or that the user has set or changed."""
        entry, read = self._entries.get(name), self._read.get(name)
        is_changed = read is not None and not read.is_still(read.value)
        return entry if isinstance(entry, Stored) and not is_changed else None

    def seen(self) -> list[Seen]:
        return list(self._read.values())

    def unread(self) -> dict[str, Any]:
        return {name: self.stored(name) or self[name] for name in self}

    def __getitem__(self, name: str) -> Any:
        entry = self._entries[name]
        if not isinstance(entry, Stored):
            return entry
        if name not in self._read:
            with torch.inference_mode(False):  # or an edit would go unseen
                self._read[name] = Seen(entry.whole(self.device))
        return self._read[name].value

    def __setitem__(self, name: str, value: Any) -> None:
        if name not in self._read or not self._read[name].is_still(value):
            self._read.pop(name, None)
            self._entries[name] = value

    def __delitem__(self, name: str) -> None:
        del self._entries[name]
        self._read.pop(name, None)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"{{{', '.join(self)}}}"

    def __copy__(self) -> Attributes:
        other = Attributes(self._entries, self.device)
        other._read = copy.copy(self._read)
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        return (Attributes, (self.unread(), self.device))


class _Storage:
    """Answers from the schema where PyG would look at every value."""

    _mapping: Attributes

    def __contains__(self, name: object) -> bool:
        return name in self._mapping

    def keys(self, *names: str) -> list[str]:
        return [one for one in names or self._mapping if one in self and one != "num_nodes"]

    def is_node_attr(self, name: str) -> bool:
        stored = self._mapping.stored(name)
        return not stored.of_edges if stored else super().is_node_attr(name)  # type: ignore[misc]

    def is_edge_attr(self, name: str) -> bool:
        stored = self._mapping.stored(name)
        return stored.of_edges if stored else super().is_edge_attr(name)  # type: ignore[misc]

    def _width(self, name: str) -> int:
        stored = self._mapping.stored(name)
        shape = (
            stored.columns[0].shape if stored else getattr(self._mapping.get(name), "shape", None)
        )
        return 0 if shape is None else math.prod((shape if stored else shape[1:])[-1:])


class _OfNodes(_Storage):
    @property
    def num_node_features(self) -> int:
        return self._width("x")


class _OfEdges(_Storage):
    @property
    def num_edge_features(self) -> int:
        return self._width("edge_attr")

    @property
    def num_edges(self) -> int:
        edges = self._mapping.stored("edge_index")
        if isinstance(edges, StoredEdges):
            return edges.snapshot.edge_count(edges.type.name)
        return int(self._mapping["edge_index"].size(1)) if "edge_index" in self else 0


class StoredNodes(_OfNodes, NodeStorage):  # type: ignore[misc, unused-ignore]
    pass


class StoredRelation(_OfEdges, EdgeStorage):  # type: ignore[misc, unused-ignore]
    pass


class StoredGraph(_OfNodes, _OfEdges, GlobalStorage):  # type: ignore[misc, unused-ignore]
    pass
