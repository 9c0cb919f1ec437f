"""A store's sampler, for our loaders and for PyG's own `NodeLoader` and `LinkLoader`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import torch
from torch_geometric.sampler import (
    BaseSampler,
    EdgeSamplerInput,
    HeteroSamplerOutput,
    NegativeSampling,
    NodeSamplerInput,
    NumNeighbors,
    SamplerOutput,
)
from torch_geometric.sampler.base import SubgraphType

from .._arrays import integers
from .._batches import Epoch
from ._contents import places_of_edges
from ._feeding import begin_on_gpu
from ._fields import Batch
from ._graphs import Graph, graph_of
from ._samples import gpu_samples, host_samples
from ._sampling import Modes, Sampling, draw_seed

MODES = frozenset(field.name for field in dataclasses.fields(Modes))


class NeighborSampler(BaseSampler):  # type: ignore[misc, unused-ignore]
    """As PyG's, with `data` as in `NeighborLoader`. Its arguments may be set again later.

    `is_sorted` and `share_memory` change nothing, since a store has its own order and files.
    """

    _sampling: Sampling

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
        is_sorted: bool = False,
        share_memory: bool = False,
        directed: bool = True,
    ) -> None:
        modes = Modes(
            num_neighbors=num_neighbors,
            replace=replace,
            subgraph_type=subgraph_type if directed else "induced",
            disjoint=disjoint,
            temporal_strategy=temporal_strategy,
            time_attr=time_attr,
            weight_attr=weight_attr,
        )
        graph = data if isinstance(data, Graph) else graph_of(data, weight_attr, time_attr)
        self._sampling = Sampling(graph, modes)

    def __getattr__(self, name: str) -> Any:
        if name not in MODES:
            raise AttributeError(f"a NeighborSampler has no {name!r}")
        value = getattr(self._sampling.modes, name)
        if name == "num_neighbors" and not isinstance(value, NumNeighbors):
            return NumNeighbors(value)
        return SubgraphType(value) if name == "subgraph_type" else value

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "directed":
            name, value = "subgraph_type", "directional" if value else "induced"
        if name in MODES:
            modes = dataclasses.replace(self._sampling.modes, **{name: value})
            self._sampling = Sampling(self._sampling.graph, modes)
        elif name.startswith("_") or name in ("is_sorted", "share_memory"):
            super().__setattr__(name, value)
        else:
            raise AttributeError(f"a NeighborSampler has no {name!r} to set, but {sorted(MODES)}")

    @property
    def edge_permutation(self) -> Any:
        """For PyG's loaders: by edge id, its place in the data's attributes, if that differs."""
        if "_edge_places" not in vars(self):
            graph = self._sampling.graph
            owners = {one.type for one in graph.snapshot.schema.columns if one.of_edges}
            self._edge_places = {
                key: places_of_edges(graph.snapshot, type)
                for key, type in graph.types.edges.items()
                if type.name in owners
            }
        return (
            self._edge_places
            if self._sampling.graph.types.is_hetero
            else self._edge_places.get(None)
        )

    def sample_from_nodes(self, index: NodeSamplerInput) -> SamplerOutput | HeteroSamplerOutput:
        """Samples one batch around the seeds, for `NodeLoader`."""
        key = self._sampling.graph.types.find_node(index.input_type)
        inputs = (key, integers(index.node, "nodes"), index.time, None)
        batch = self._one(lambda **more: self._sampling.of_nodes(*inputs, **more), len(index.node))
        batch.add_seeds(key, None, None)
        return batch.sampler_output((index.input_id, index.time))

    def sample_from_edges(
        self, index: EdgeSamplerInput, neg_sampling: NegativeSampling | None = None
    ) -> SamplerOutput | HeteroSamplerOutput:
        """Samples one batch around the links and their negatives, for `LinkLoader`."""
        key = self._sampling.graph.types.find_edge(index.input_type)
        links = (key, (index.row, index.col), index.time, None, neg_sampling)
        batch = self._one(
            lambda **more: self._sampling.of_links(*links, exclude_links=False, **more),
            len(index.row),
        )
        labels, times = (None if one is None else one.cpu() for one in (index.label, index.time))
        batch.add_links(key, None, labels, times, neg_sampling)
        if neg_sampling is not None and neg_sampling.is_triplet():
            source, target = (batch.nodes[key and key[end]] for end in (0, 2))
            ends = source["src_index"], target["dst_pos_index"], target["dst_neg_index"]
            return batch.sampler_output((index.input_id, *ends, index.time))
        own = batch.edges[key]
        labels = own["edge_label_index"], own["edge_label"], own["edge_label_time"]
        return batch.sampler_output((index.input_id, *labels))

    def _one(self, epoch_of: Callable[..., Epoch], size: int) -> Batch:
        graph, seed = self._sampling.graph, draw_seed()

        def begin(**more: Any) -> Epoch:
            return epoch_of(batch_size=size, random_seed=seed, **more)

        device: torch.device = graph.device
        on_gpu = begin_on_gpu(graph, begin) if device.type == "cuda" else None
        (sample,) = host_samples(begin()) if on_gpu is None else gpu_samples(on_gpu, device)
        return Batch(sample, self._sampling)
