"""A store as the back end of PyG's own `NodeLoader` and `LinkLoader`."""

from typing import Any

import numpy as np
import torch
import torch_geometric.data
from torch_geometric.data import EdgeAttr, TensorAttr

from .._errors import UnsupportedError
from .._schema import Column
from ._data import as_stored
from ._types import storage_of, to_attribute, to_tensor


def _refuse_change(*_: object) -> bool:
    raise UnsupportedError("a snapshot never changes: write through a Database, and load it again")


class FeatureStore(torch_geometric.data.FeatureStore):  # type: ignore[misc, unused-ignore]
    """A snapshot's vertex columns, to read, less those that were deleted from the data."""

    def __init__(self, data: Any) -> None:
        super().__init__()
        self._data = as_stored(data)
        self._columns: dict[tuple[Any, str], Column] = {
            (self._data._types.key_of(column), column.name): column
            for column in self._data.snapshot.schema.columns
            if not column.of_edges
        }
        for key, name in list(self._columns):
            attributes = storage_of(self._data, key)._mapping
            if name not in attributes:
                del self._columns[key, name]
            elif not attributes.stored(name):
                raise UnsupportedError(
                    f"{name!r} was changed in memory, and a FeatureStore reads the store: "
                    "give the loader the data itself"
                )

    def get_all_tensor_attrs(self) -> list[TensorAttr]:
        """One for each vertex column."""
        return [TensorAttr(group, name) for group, name in self._columns]

    def _get_tensor(self, attr: TensorAttr) -> torch.Tensor:
        column = self._columns[attr.group_name, attr.attr_name]
        gather, device = self._data.snapshot.gather, self._data.device
        if (
            getattr(attr.index, "is_cuda", False)
            and attr.index.dtype == torch.long
            and attr.index.ndim == 1
            and not self._data.snapshot._origin.is_remote
            and not self._data.snapshot._origin.is_sharded
        ):
            out = attr.index.new_empty(
                (len(attr.index), *column.shape), dtype=getattr(torch, column.dtype)
            )
            stream = torch.cuda.current_stream(out.device).cuda_stream
            return gather(column.name, attr.index.contiguous(), column.type, out=out, stream=stream)
        return to_attribute(gather(column.name, self._rows(attr), column.type), column, device)

    def _get_tensor_size(self, attr: TensorAttr) -> tuple[int, ...] | None:
        if (column := self._columns.get((attr.group_name, attr.attr_name))) is None:
            return None
        rows = self._rows(attr)
        return (*((self._count(attr),) if rows is None else np.shape(rows)), *column.shape)

    def _count(self, attr: TensorAttr) -> int:
        return self._data.snapshot.index_count(self._data._types.nodes[attr.group_name])

    def _rows(self, attr: TensorAttr) -> Any:
        if isinstance(attr.index, slice):
            return np.arange(*attr.index.indices(self._count(attr)))
        return attr.index.cpu() if isinstance(attr.index, torch.Tensor) else attr.index

    _put_tensor = _remove_tensor = _refuse_change


class GraphStore(torch_geometric.data.GraphStore):  # type: ignore[misc, unused-ignore]
    """A snapshot's edge types, which PyG wants beside a `FeatureStore`."""

    def __init__(self, data: Any) -> None:
        super().__init__()
        self._data = as_stored(data)

    def get_all_edge_attrs(self) -> list[EdgeAttr]:
        """One for each edge type, in the COO layout."""
        count = self._data.snapshot.index_count
        return [
            EdgeAttr(key, "coo", size=(count(type.source_type), count(type.target_type)))
            for key, type in self._data._types.shown_edges.items()
        ]

    def _get_edge_index(self, attr: EdgeAttr) -> tuple[torch.Tensor, torch.Tensor] | None:
        type = self._data._types.edges.get(attr.edge_type)
        if type is None or attr.layout.value != "coo":
            return None
        sources, targets = to_tensor(self._data.snapshot.edge_index(type.name))
        return sources, targets

    _put_edge_index = _remove_edge_index = _refuse_change
