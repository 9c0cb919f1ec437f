"""A batch as the attributes that PyG gives each of its types."""

import copy
from typing import Any

import numpy as np
import torch
from torch_geometric.sampler import HeteroSamplerOutput, NegativeSampling, SamplerOutput

from .._arrays import Integers
from ._contents import Contents, FieldsByType
from ._samples import Sample, Starts
from ._sampling import Sampling
from ._types import EdgeKey, NodeKey, storage_of


class Batch:
    """`order` has each of the epoch's inputs' place among the loader's, unless they are alike."""

    def __init__(self, sample: Sample, sampling: Sampling, order: Integers | None = None) -> None:
        self._sample, self._sampling, self._types = sample, sampling, sampling.graph.types
        self._positions = sample.positions if order is None else order[sample.positions]
        self._rows = _slices(self._types.nodes, sample.vertex_starts)
        vertices = sample.array("vertices")
        edge_ids = sample.array("edge_ids") if sampling.has_edge_ids else None

        self.nodes: FieldsByType = {
            key: {"n_id": _part(vertices, rows)} for key, rows in self._rows.items()
        }
        self.edges: FieldsByType = {}
        for key, part in _slices(self._types.edges, sample.edge_starts).items():
            self.edges[key] = {"edge_index": sample.edge_index(part, self._starts(key))}
            if edge_ids is not None:
                self.edges[key]["e_id"] = _part(edge_ids, part)
        if sampling.subgraph_type == "directional":
            for own, counts in zip(self.nodes.values(), sample.vertices_per_hop, strict=True):
                own["num_sampled_nodes"] = counts[: sampling.hops + 1]
            for own, counts in zip(self.edges.values(), sample.edges_per_hop, strict=True):
                own["num_sampled_edges"] = counts[: sampling.hops]
        if sampling.adds_reverses:
            both = self.sampler_output(None).to_bidirectional()
            self.edges = {
                key: {"edge_index": sample.moved(torch.stack([both.row[key], both.col[key]]))}
                for key in self.edges
            }
        self._link_type: EdgeKey = None

    def add_contents(self, contents: Contents) -> None:
        contents.add_to(self.nodes, self.edges, self._sample.columns)

    def add_seeds(self, key: NodeKey, input_ids: Any, times: Any) -> None:
        """The tensors are of all the seeds, or None."""
        self._set_batch(lambda places: places - self._rows[key].start)
        self.nodes[key] |= {
            "input_id": self._input_ids(input_ids),
            "seed_time": self._chosen(times),
            "batch_size": len(self._positions),
        }

    def add_links(
        self,
        key: EdgeKey,
        input_ids: Any,
        labels: Any,
        times: Any,
        negatives: NegativeSampling | None,
    ) -> None:
        sample, count = self._sample, len(self._positions)
        links = sample.links()
        is_triplet = negatives is not None and negatives.is_triplet()
        extra = np.arange(links.shape[1] - count)
        link_of_pair = np.append(
            np.arange(count), extra // (len(extra) // count) if is_triplet else extra % count
        )
        if self._sampling.is_disjoint:
            link_of_place = np.zeros(1 + links.max(), np.int64)
            link_of_place[links] = link_of_pair
            self._set_batch(lambda places: sample.moved(link_of_place)[places])

        pairs = sample.moved(links - np.reshape(self._starts(key), (2, 1)))
        own = self.edges[key]
        self._link_type = key
        own |= {
            "input_id": self._input_ids(input_ids),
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
        label = None if labels is None else labels[torch.from_numpy(self._positions)]
        if negatives is not None:
            label = torch.ones(count, device="cpu") if label is None else label
            label = torch.cat([label, label.new_zeros((len(extra), *label.shape[1:]))])
        own["edge_label_index"] = pairs
        own["edge_label"] = None if label is None else sample.moved(label)
        if times is not None:
            own["edge_label_time"] = sample.moved(times.numpy()[self._positions[link_of_pair]])

    def data(self, template: Any) -> Any:
        data = copy.copy(template)
        shown = self.edges
        if self._types.is_hetero:
            shown = {key: shown[key] for key in (*template.edge_types, self._link_type) if key}
        for stores in (self.nodes, shown):
            for key, fields in stores.items():
                mapping = storage_of(data, key)._mapping
                mapping.update(fields)
                for name, value in fields.items():
                    if value is None:
                        del mapping[name]
        return data

    def sampler_output(self, metadata: Any) -> SamplerOutput | HeteroSamplerOutput:
        def field(stores: FieldsByType, name: str, row: int | None = None) -> Any:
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

    def _starts(self, key: EdgeKey) -> Starts:
        return (self._rows[key[0]].start, self._rows[key[2]].start) if key else (0, 0)

    def _set_batch(self, number_of: Any) -> None:
        """`number_of` turns a seed's place among the vertices into that of its subgraph."""
        if self._sampling.is_disjoint:
            numbers = self._sample.moved(number_of(self._sample.array("seed_of")))
            for key, rows in self._rows.items():
                self.nodes[key]["batch"] = numbers[rows]

    def _input_ids(self, ids: torch.Tensor | None) -> torch.Tensor:
        if ids is None and self._positions is self._sample.positions:
            return self._sample.moved_positions()
        return self._sample.moved(self._positions) if ids is None else self._chosen(ids)

    def _chosen(self, values: torch.Tensor | None) -> Any:
        return None if values is None else self._sample.moved(values.numpy()[self._positions])


def _slices(keys: dict[Any, Any], starts: list[int]) -> dict[Any, slice]:
    return dict(zip(keys, map(slice, starts, starts[1:]), strict=True))


def _part(values: torch.Tensor, part: slice) -> torch.Tensor:
    return values if part.stop - part.start == values.size(0) else values[part]
