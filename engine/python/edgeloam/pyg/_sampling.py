"""What PyG's sampling arguments mean, as the library's options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch_geometric.sampler import NegativeSampling, NumNeighbors
from torch_geometric.sampler.base import SubgraphType

from .._arrays import Integers
from .._batches import Epoch
from .._errors import InvalidArgumentError
from .._options import Fanouts
from ._clock import Clock, require_attribute, require_unedited
from ._graphs import Graph
from ._types import EdgeKey, NodeKey


@dataclass(frozen=True, kw_only=True)
class Modes:
    """PyG's arguments that decide a sample."""

    num_neighbors: Any
    replace: bool
    subgraph_type: Any
    disjoint: bool
    temporal_strategy: str
    time_attr: str | None
    weight_attr: str | None


def _fanouts(graph: Graph, num_neighbors: Any) -> dict[EdgeKey, list[int]]:
    default = None
    if isinstance(num_neighbors, NumNeighbors):
        num_neighbors, default = num_neighbors.values, num_neighbors.default
    if isinstance(num_neighbors, int):
        raise TypeError(f"num_neighbors has a number for each hop, as in [{num_neighbors}]")
    if not isinstance(num_neighbors, Mapping):
        return dict.fromkeys(graph.types.edges, list(num_neighbors))
    named = {graph.types.find_edge(key): list(fanouts) for key, fanouts in num_neighbors.items()}
    for key, type in graph.types.edges.items():
        if key not in named and default is not None:
            named[key] = list(default)
        elif key not in named and graph.snapshot.edge_count(type.name):
            raise InvalidArgumentError(f"num_neighbors lacks the edge type {key}")
    if len(hops := {len(fanouts) for fanouts in named.values()}) > 1:
        raise InvalidArgumentError(
            f"the number of hops must be the same across all edge types, not {sorted(hops)}"
        )
    return {key: named.get(key, [0] * max(hops, default=0)) for key in graph.types.edges}


class Sampling:
    def __init__(self, graph: Graph, modes: Modes) -> None:
        self.graph, self.modes = graph, modes
        self._fanouts = _fanouts(graph, modes.num_neighbors)
        self.hops = len(next(iter(self._fanouts.values())))
        self.subgraph_type: str = SubgraphType(modes.subgraph_type).value
        self.is_disjoint = bool(modes.disjoint) or modes.time_attr is not None
        if modes.temporal_strategy not in ("uniform", "last"):
            raise InvalidArgumentError(
                f'temporal_strategy is "uniform" or "last", not {modes.temporal_strategy!r}'
            )

        schema = graph.snapshot.schema
        # PyG itself adds the reverses between types, since its pairing of types is the meaning.
        self.adds_reverses = self.subgraph_type == "bidirectional" and graph.types.is_hetero
        is_directed = self.subgraph_type == "directional" or self.adds_reverses
        self.has_edge_ids = (
            all(type.has_ids for type in schema.edge_types) and not self.adds_reverses
        )
        self._options: dict[str, Any] = {
            "replace": bool(modes.replace),
            "subgraph": "directed" if is_directed else self.subgraph_type,
            "disjoint": self.is_disjoint,
            "latest": modes.time_attr is not None and modes.temporal_strategy == "last",
            "weighted": modes.weight_attr is not None,
            "edge_ids": self.has_edge_ids,
        }
        self.check_attributes()
        if modes.weight_attr is not None:
            has_weights = any(type.has_weights for type in schema.edge_types)
            require_attribute("weight_attr", modes.weight_attr, schema.weight_name, has_weights)
        self.clock = None if modes.time_attr is None else Clock(graph, modes.time_attr)

    def check_attributes(self) -> None:
        require_unedited(self.graph, "weight_attr", self.modes.weight_attr)
        require_unedited(self.graph, "time_attr", self.modes.time_attr)

    def _followed(self) -> Fanouts:
        """A type that was deleted from the data draws nothing, and no hop is one with no draws."""
        types, view = self.graph.types, self.graph.view
        return {
            types.edges[key].name: fanouts
            if fanouts and (key is None or key in view.edge_types)
            else [0] * max(self.hops, 1)
            for key, fanouts in self._fanouts.items()
        }

    def of_nodes(
        self, key: NodeKey, nodes: Integers, times: Any, windows: Any, **options: Any
    ) -> Epoch:
        if times is not None and self.clock is None:
            raise InvalidArgumentError("input_time needs a time_attr")
        if times is None and self.clock is not None:
            times = self.clock.own_times(key, nodes)
        options |= self._options | self._time_options(times, windows)
        type = self.graph.types.nodes[key]
        return self.graph.snapshot.sample_epoch(nodes, self._followed(), type, **options)

    def check_link_times(self, times: Any) -> None:
        if (times is None) != (self.clock is None):
            lacking = "edge_label_time" if times is None else "time_attr"
            raise InvalidArgumentError(
                f"edge_label_time and time_attr go together, and {lacking!r} is not set"
            )

    def of_links(
        self,
        key: EdgeKey,
        ends: Any,
        times: Any,
        windows: Any,
        negatives: NegativeSampling | None,
        **options: Any,
    ) -> Epoch:
        self.check_link_times(times)
        if negatives is not None:
            options |= {
                "negatives": negatives.amount,
                "negative_kind": "any_pair" if negatives.is_binary() else "any_target",
                "source_weights": negatives.src_weight,
                "target_weights": negatives.dst_weight,
            }
        options |= self._options | self._time_options(times, windows)
        type = self.graph.types.edges[key].name
        return self.graph.snapshot.sample_links(ends[0], ends[1], self._followed(), type, **options)

    def _time_options(self, times: Any, windows: Any) -> dict[str, Any]:
        if self.clock is None:
            if windows is not None:
                raise InvalidArgumentError("time_window needs a time_attr")
            return {}
        ends = self.clock.for_store(times)
        starts = None if windows is None else self.clock.window_starts(ends, windows)
        return self.clock.options | {"times": ends, "since": starts}


def draw_seed(generator: torch.Generator | None = None) -> int:
    """So that `torch.manual_seed` repeats a run, and each DataLoader worker has its own draws."""
    device = generator.device if generator else "cpu"
    return int(torch.randint(2**63 - 1, (), generator=generator, device=device))
