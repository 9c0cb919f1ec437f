"""A batch as the attributes that PyG gives each of its types."""

from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data, HeteroData
from torch_geometric.sampler import HeteroSamplerOutput, NegativeSampling, SamplerOutput

from .._arrays import Integers
from .._batches import Subgraph
from ._data import EdgeKey, NodeKey, to_attribute, to_tensor
from ._sampling import Sampling

Attributes = dict[str, Any]


def _pairs(sources: Any, targets: Any, starts: tuple[int, int]) -> torch.Tensor:
    pairs = (np if isinstance(sources, np.ndarray) else torch).stack([sources, targets])
    for row, start in enumerate(starts):
        if start:
            pairs[row] -= start
    return to_tensor(pairs)


class Fields:
    def __init__(self, batch: Subgraph, sampling: Sampling) -> None:
        self._batch = batch
        self._sampling = sampling
        self._types = sampling.data._types
        self._rows = _slices(self._types.nodes, batch.vertex_type_starts)
        vertices, neighbors, expanded = map(
            self._usable, (batch.vertices, batch.neighbors, batch.expanded)
        )
        edge_ids = self._usable(batch.edge_ids) if sampling.has_edge_ids else None

        self.nodes: dict[NodeKey, Attributes] = {
            key: {"n_id": to_tensor(vertices[rows])} for key, rows in self._rows.items()
        }
        self.edges: dict[EdgeKey, Attributes] = {}
        for key, part in _slices(self._types.edges, batch.edge_type_starts).items():
            self.edges[key] = {
                "edge_index": _pairs(neighbors[part], expanded[part], self._starts(key))
            }
            if edge_ids is not None:
                self.edges[key]["e_id"] = to_tensor(edge_ids[part])
        if sampling.subgraph_type == "directional":
            for own, counts in zip(self.nodes.values(), batch.vertices_per_hop, strict=True):
                own["num_sampled_nodes"] = counts
            for own, counts in zip(self.edges.values(), batch.edges_per_hop, strict=True):
                own["num_sampled_edges"] = counts
        if sampling.adds_reverses:
            both = self.sampler_output(None).to_bidirectional()
            self.edges = {
                key: {"edge_index": torch.stack([both.row[key], both.col[key]])}
                for key in self.edges
            }
        for column, rows in batch.columns.items():
            owners: dict[Any, Attributes] = self.edges if column.of_edges else self.nodes
            if column.kind == "text" and not isinstance(rows, np.ndarray):
                rows = sampling.data.snapshot.words(column.name, to_tensor(rows), column.type)
            own = owners[self._types.key_of(column)]
            own[column.name] = to_attribute(rows, column, sampling.data.device)

    def add_seeds(self, key: NodeKey, input_ids: Any, times: Any) -> None:
        """The arrays are of all the seeds, or None."""
        self._set_batch(lambda places: places - self._rows[key].start)
        self.nodes[key] |= {
            "input_id": self._chosen(input_ids)
            if input_ids is not None
            else self._moved(self._batch.positions),
            "seed_time": self._chosen(times),
            "batch_size": len(self._batch.positions),
        }

    def add_links(
        self, key: EdgeKey, labels: Any, times: Any, negatives: NegativeSampling | None
    ) -> None:
        batch, count = self._batch, len(self._batch.positions)
        is_triplet = negatives is not None and negatives.is_triplet()
        extra = np.arange(len(batch.link_sources) - count)
        link_of_pair = np.append(
            np.arange(count), extra // (len(extra) // count) if is_triplet else extra % count
        )
        if self._sampling.is_disjoint:
            link_of_place = np.zeros(
                1 + max(batch.link_sources.max(), batch.link_targets.max()), np.int64
            )
            link_of_place[batch.link_sources] = link_of_place[batch.link_targets] = link_of_pair
            self._set_batch(lambda places: self._moved(link_of_place)[places])

        pairs = self._moved(_pairs(batch.link_sources, batch.link_targets, self._starts(key)))
        own = self.edges[key]
        own |= {
            "input_id": self._moved(batch.positions),
            "edge_label_index": None,
            "edge_label_time": None,
        }
        if is_triplet:
            source, target = (self.nodes[key and key[end]] for end in (0, 2))
            source["src_index"] = pairs[0, :count]
            target["dst_pos_index"] = pairs[1, :count]
            target["dst_neg_index"] = pairs[1, count:].view(count, -1).squeeze(-1)
            source["seed_time"] = target["seed_time"] = self._chosen(times)
            return
        label = self._chosen(labels)
        if negatives is not None:
            label = torch.ones(count, device=pairs.device) if label is None else label
            label = torch.cat([label, label.new_zeros((len(extra), *label.shape[1:]))])
        own["edge_label_index"], own["edge_label"] = pairs, label
        if times is not None:
            own["edge_label_time"] = self._chosen(times)[self._moved(link_of_pair)]

    def data(self) -> Data | HeteroData:
        data = HeteroData() if self._types.is_hetero else Data()
        for stores in (self._sampling.constants, self.nodes, self.edges):
            for key, attributes in stores.items():
                store = data if key is None else data[key]
                for name, value in attributes.items():
                    store[name] = value  # None removes it
        return data

    def sampler_output(self, metadata: Any) -> SamplerOutput | HeteroSamplerOutput:
        def field(stores: dict[Any, Attributes], name: str, row: int | None = None) -> Any:
            found = {
                key: own.get(name) if row is None else own[name][row] for key, own in stores.items()
            }
            if not self._types.is_hetero:
                return found[None]
            return found if name == "e_id" or all(v is not None for v in found.values()) else None

        return (HeteroSamplerOutput if self._types.is_hetero else SamplerOutput)(
            node=field(self.nodes, "n_id"),
            row=field(self.edges, "edge_index", 0),
            col=field(self.edges, "edge_index", 1),
            edge=field(self.edges, "e_id"),
            batch=field(self.nodes, "batch"),
            num_sampled_nodes=field(self.nodes, "num_sampled_nodes"),
            num_sampled_edges=field(self.edges, "num_sampled_edges"),
            metadata=metadata,
        )

    def _starts(self, key: EdgeKey) -> tuple[int, int]:
        return (self._rows[key[0]].start, self._rows[key[2]].start) if key else (0, 0)

    def _set_batch(self, number_of: Any) -> None:
        """`number_of` turns a seed's place among the vertices into that of its subgraph."""
        if self._sampling.is_disjoint:
            numbers = number_of(self._moved(self._batch.seed_of))
            for key, rows in self._rows.items():
                self.nodes[key]["batch"] = numbers[rows]

    def _usable(self, array: Any) -> Any:
        # On the host NumPy does the sums, since PyTorch's threads would spin beside the samplers.
        return array if self._sampling.data.device.type == "cpu" else self._moved(array)

    def _moved(self, array: Integers | torch.Tensor) -> torch.Tensor:
        return to_tensor(array).to(self._sampling.data.device)

    def _chosen(self, values: torch.Tensor | None) -> Any:
        return None if values is None else self._moved(values[to_tensor(self._batch.positions)])


def _slices(keys: dict[Any, Any], starts: list[int]) -> dict[Any, slice]:
    return dict(zip(keys, map(slice, starts, starts[1:]), strict=True))
