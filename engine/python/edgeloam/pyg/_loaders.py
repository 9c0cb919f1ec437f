"""Loaders with PyG's arguments and PyG's batches."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch_geometric.sampler import NegativeSampling

from .._arrays import integers, require_same_length, to_numpy, vertex_indices
from .._batches import Epoch
from .._errors import InvalidArgumentError
from ._clock import kept_lengths, kept_times
from ._fields import Batch
from ._graphs import graph_of
from ._loader import Loader, LoaderOptions
from ._sampler import NeighborSampler
from ._types import to_tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack


class NeighborLoader(Loader):
    """As PyG's. `data` is from `load`, or is a path, a `Database`, a `Snapshot` or PyG's own."""

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        input_nodes: Any = None,
        input_time: Any = None,
        replace: bool = False,
        subgraph_type: Any = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        time_attr: str | None = None,
        weight_attr: str | None = None,
        transform: Callable[[Any], Any] | None = None,
        **options: Unpack[LoaderOptions],
    ) -> None:
        self._check(data, options)
        modes = (subgraph_type, replace, disjoint, temporal_strategy, time_attr, weight_attr)
        self._sampler = options.get("neighbor_sampler") or NeighborSampler(
            data, num_neighbors, *modes, directed=options.get("directed", True)
        )
        name, nodes = _split_type(input_nodes, lambda value: isinstance(value, str))
        self._type = self._graph.types.find_node(name)
        snapshot, type = self._graph.snapshot, self._graph.types.nodes[self._type]
        count = snapshot.index_count(type)
        given = np.arange(count) if nodes is None else vertex_indices(nodes, count, "input_nodes")
        if len(given) == count > 2 and given.max() <= 1:
            raise InvalidArgumentError(
                "input_nodes has a 0 or a 1 for each vertex: a mask must be boolean, as by .bool()"
            )
        self._nodes = given.copy()
        if nodes is None or to_numpy(nodes).dtype == bool:
            if snapshot.vertex_count(type) < count:
                is_live = np.isin(given, snapshot.vertices(type))
                self._nodes = given[is_live]
                input_time = _without_removed(kept_times(input_time), is_live)
                options["time_window"] = _without_removed(
                    kept_lengths(options.get("time_window")), is_live
                )
                options["input_id"] = _without_removed(options.get("input_id"), is_live)
            self._input_ids = to_tensor(self._nodes)  # as PyG numbers them
        require_same_length(input_nodes=self._nodes, input_time=input_time)
        self._start([self._nodes], input_time, transform, options)

    @property
    def node_sampler(self) -> NeighborSampler:
        """Its arguments may be set between epochs."""
        return self._sampler

    def _epoch(self, chosen: Any, times: Any, windows: Any, **options: Any) -> Epoch:
        return self._sampling.of_nodes(self._type, self._nodes[chosen], times, windows, **options)

    def _add_inputs(self, batch: Batch, times: torch.Tensor | None) -> None:
        batch.add_seeds(self._type, self._input_ids, times)


class LinkNeighborLoader(Loader):
    """As PyG's, with `data` as in `NeighborLoader`.

    `exclude_links`, which is not PyG's, keeps a batch's links and their reverses out of its edges.
    """

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        edge_label_index: Any = None,
        edge_label: Any = None,
        edge_label_time: Any = None,
        replace: bool = False,
        subgraph_type: Any = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        neg_sampling: Any = None,
        neg_sampling_ratio: float | None = None,
        time_attr: str | None = None,
        weight_attr: str | None = None,
        transform: Callable[[Any], Any] | None = None,
        *,
        exclude_links: bool = False,
        **options: Unpack[LoaderOptions],
    ) -> None:
        self._check(data, options)
        name, ends = _split_type(edge_label_index, _is_edge_type)
        modes = (subgraph_type, replace, disjoint, temporal_strategy, time_attr, weight_attr)
        self._sampler = options.get("neighbor_sampler") or NeighborSampler(
            graph_of(data, weight_attr, time_attr, None if ends is None else name),
            num_neighbors,
            *modes,
            directed=options.get("directed", True),
        )
        self._sampling.check_link_times(edge_label_time)
        self._type = self._graph.types.find_edge(name)
        if ends is None:
            ends = self._graph.snapshot.edge_index(self._graph.types.edges[self._type].name)
        if len(ends) != 2:
            raise InvalidArgumentError(f"edge_label_index has 2 rows, not {len(ends)}")
        self._ends = [integers(end, "edge_label_index").copy() for end in ends]
        self._given_labels = None if edge_label is None else torch.as_tensor(edge_label).cpu()
        require_same_length(
            links=self._ends[0], edge_label=self._given_labels, edge_label_time=edge_label_time
        )
        self.exclude_links = exclude_links
        self.neg_sampling = (
            NegativeSampling("binary", neg_sampling_ratio) if neg_sampling_ratio else neg_sampling
        )
        self._start(self._ends, edge_label_time, transform, options)

    @property
    def link_sampler(self) -> NeighborSampler:
        """Its arguments may be set between epochs."""
        return self._sampler

    @property
    def neg_sampling(self) -> NegativeSampling | None:
        """It may be set between epochs."""
        return self._negatives

    @neg_sampling.setter
    def neg_sampling(self, given: Any) -> None:
        negatives, labels = NegativeSampling.cast(given), self._given_labels
        if negatives is not None and labels is not None:
            if negatives.is_triplet():
                raise InvalidArgumentError("triplets have no edge_label")
            if (labels == 0).any() and (labels >= 0).all():
                labels = labels + 1  # 0 is for the negatives
        self._negatives, self._labels = negatives, labels

    def _epoch(self, chosen: Any, times: Any, windows: Any, **options: Any) -> Epoch:
        links = (self._type, [end[chosen] for end in self._ends], times, windows, self._negatives)
        return self._sampling.of_links(*links, exclude_links=self.exclude_links, **options)

    def _add_inputs(self, batch: Batch, times: torch.Tensor | None) -> None:
        batch.add_links(self._type, self._input_ids, self._labels, times, self._negatives)


def _without_removed(values: Any, is_live: Any) -> Any:
    """PyG's idiom has a value for each of `num_nodes`, where removed vertices keep their places."""
    return values[is_live] if getattr(values, "shape", None) == is_live.shape else values


def _is_edge_type(value: Any) -> bool:
    parts = value if isinstance(value, tuple | list) else [value]
    return len(parts) > 0 and all(isinstance(part, str) for part in parts)


def _split_type(given: Any, is_type: Callable[[Any], bool]) -> tuple[Any, Any]:
    """The type and the inputs, of which either may be left out."""
    if is_type(given):
        return given, None
    if isinstance(given, tuple | list) and len(given) == 2 and is_type(given[0]):
        return given[0], given[1]
    return None, given
