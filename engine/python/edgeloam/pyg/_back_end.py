"""A store as the back end of PyG's own `NodeLoader` and `LinkLoader`."""

from typing import Any

import numpy as np
import torch
import torch_geometric.data
from torch_geometric.data import EdgeAttr, TensorAttr
from torch_geometric.sampler import (
    BaseSampler,
    EdgeSamplerInput,
    HeteroSamplerOutput,
    NegativeSampling,
    NodeSamplerInput,
    SamplerOutput,
)

from .._arrays import integers
from .._errors import UnsupportedError
from .._schema import Column
from ._data import as_stored, to_attribute, to_tensor
from ._fields import Fields
from ._sampling import Sampling, draw_seed


def _refuse_change(*_: object) -> bool:
    raise UnsupportedError("a snapshot never changes: write through a Database, and load it again")


class NeighborSampler(BaseSampler):  # type: ignore[misc, unused-ignore]
    """As PyG's, with `data` as in `NeighborLoader`."""

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        subgraph_type: Any = "directional",
        replace: bool = False,
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        time_attr: str | None = None,
        weight_attr: str | None = None,
    ) -> None:
        modes = (replace, subgraph_type, disjoint, temporal_strategy, time_attr, weight_attr)
        self._sampling = Sampling(data, num_neighbors, *modes, columns=[])

    def sample_from_nodes(self, index: NodeSamplerInput) -> SamplerOutput | HeteroSamplerOutput:
        """Samples one batch around the seeds, for `NodeLoader`."""
        key = self._sampling.data._types.find_node(index.input_type)
        nodes = integers(index.node, "nodes")
        (batch,) = self._sampling.of_nodes(
            key, nodes, index.time, batch_size=len(nodes), random_seed=draw_seed()
        )
        fields = Fields(batch, self._sampling)
        fields.add_seeds(key, None, None)
        return fields.sampler_output((index.input_id, index.time))

    def sample_from_edges(
        self, index: EdgeSamplerInput, neg_sampling: NegativeSampling | None = None
    ) -> SamplerOutput | HeteroSamplerOutput:
        """Samples one batch around the links and their negatives, for `LinkLoader`."""
        key = self._sampling.data._types.find_edge(index.input_type)
        links = (key, (index.row, index.col), index.time, neg_sampling)
        (batch,) = self._sampling.of_links(
            *links, exclude_links=False, batch_size=len(index.row), random_seed=draw_seed()
        )
        fields = Fields(batch, self._sampling)
        fields.add_links(key, index.label, index.time, neg_sampling)
        if neg_sampling is not None and neg_sampling.is_triplet():
            source, target = (fields.nodes[key and key[end]] for end in (0, 2))
            ends = source["src_index"], target["dst_pos_index"], target["dst_neg_index"]
            return fields.sampler_output((index.input_id, *ends, index.time))
        own = fields.edges[key]
        labels = own["edge_label_index"], own["edge_label"], own["edge_label_time"]
        return fields.sampler_output((index.input_id, *labels))


class FeatureStore(torch_geometric.data.FeatureStore):  # type: ignore[misc, unused-ignore]
    """A snapshot's vertex columns, to read."""

    def __init__(self, data: Any) -> None:
        super().__init__()
        self._data = as_stored(data)
        self._columns: dict[tuple[Any, str], Column] = {
            (self._data._types.key_of(column), column.name): column
            for column in self._data.snapshot.schema.columns
            if not column.of_edges
        }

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
            for key, type in self._data._types.edges.items()
        ]

    def _get_edge_index(self, attr: EdgeAttr) -> tuple[torch.Tensor, torch.Tensor] | None:
        type = self._data._types.edges.get(attr.edge_type)
        if type is None or attr.layout.value != "coo":
            return None
        sources, targets = to_tensor(self._data.snapshot.edge_index(type.name))
        return sources, targets

    _put_edge_index = _remove_edge_index = _refuse_change
