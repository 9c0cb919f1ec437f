"""What PyG's sampling arguments mean, as the library's options."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data, HeteroData
from torch_geometric.sampler import NegativeSampling, NumNeighbors
from torch_geometric.sampler.base import SubgraphType

from .._arrays import Integers
from .._batches import Epoch
from .._errors import InvalidArgumentError, NotFoundError
from .._options import Fanouts, store_times
from .._times import STORE_UNIT, datetimes_of, ticks_and_digits
from ._data import EdgeKey, NodeKey, StoredData, as_stored
from ._in_memory import Constants, store_for_now


def _fanouts(data: StoredData, num_neighbors: Any) -> Fanouts:
    default = None
    if isinstance(num_neighbors, NumNeighbors):
        num_neighbors, default = num_neighbors.values, num_neighbors.default
    if isinstance(num_neighbors, int):
        raise TypeError(f"num_neighbors has a number for each hop, as in [{num_neighbors}]")
    if not isinstance(num_neighbors, Mapping):
        return list(num_neighbors)
    named = {data._types.find_edge(key): fanouts for key, fanouts in num_neighbors.items()}
    for key in data._types.edges.keys() - named.keys():
        if default is None:
            raise InvalidArgumentError(f"num_neighbors lacks the edge type {key}")
    return {type.name: named.get(key, default) for key, type in data._types.edges.items()}  # type: ignore[misc]


def _require_attribute(argument: str, name: str, stored_name: str, is_stored: bool) -> None:
    what = argument.removesuffix("_attr")
    if not is_stored:
        raise NotFoundError(
            f"{argument} is {name!r}, and the edges have no {what}s: "
            f"create the store with {what}={name!r}"
        )
    # Arrays, and columns that were chosen by number, have no name.
    if stored_name and not stored_name.isdigit() and stored_name.lower() != name.lower():
        raise NotFoundError(f"{argument} is {name!r}, and the store's {what}s are {stored_name!r}")


class Sampling:
    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        replace: bool,
        subgraph_type: Any,
        disjoint: bool,
        temporal_strategy: str,
        time_attr: str | None,
        weight_attr: str | None,
        columns: Sequence[str] | None,
    ) -> None:
        self.constants: Constants = {}
        if isinstance(data, Data | HeteroData):
            data, self.constants = store_for_now(data, weight_attr, time_attr)
        self.data = as_stored(data)
        self.fanouts = _fanouts(self.data, num_neighbors)
        self.subgraph_type: str = SubgraphType(subgraph_type).value
        self.time_attr = time_attr
        self.is_disjoint = bool(disjoint) or time_attr is not None
        if temporal_strategy not in ("uniform", "last"):
            raise InvalidArgumentError(
                f'temporal_strategy is "uniform" or "last", not {temporal_strategy!r}'
            )

        schema = self.data.snapshot.schema
        # PyG itself adds the reverses between types, since its pairing of types is the meaning.
        self.adds_reverses = self.subgraph_type == "bidirectional" and self.data._types.is_hetero
        is_directed = self.subgraph_type == "directional" or self.adds_reverses
        self.has_edge_ids = (
            all(type.has_ids for type in schema.edge_types) and not self.adds_reverses
        )
        texts = {one.name for one in schema.columns if one.kind == "text"}
        stored = [
            one.name
            for one in schema.columns
            if (self.has_edge_ids or not one.of_edges) and one.name not in texts
        ]
        self._options: dict[str, Any] = {
            "replace": bool(replace),
            "subgraph": "directed" if is_directed else self.subgraph_type,
            "disjoint": self.is_disjoint,
            "latest": time_attr is not None and temporal_strategy == "last",
            "weighted": weight_attr is not None,
            "edge_ids": self.has_edge_ids,
            "columns": list(dict.fromkeys(stored)) if columns is None else columns,
        }
        if weight_attr is not None:
            has_weights = any(type.has_weights for type in schema.edge_types)
            _require_attribute("weight_attr", weight_attr, schema.weight_name, has_weights)
        clocks = [one for one in schema.columns if one.name == time_attr and not one.of_edges]
        # Of an integer time: the unit of the column that it is compared with, or else the imported.
        self._digits = max((one.time_digits for one in clocks if one.kind == "time"), default=None)
        if clocks:
            self._options["vertex_times"] = time_attr
        elif time_attr is not None:
            has_times = any(type.has_times for type in schema.edge_types)
            _require_attribute("time_attr", time_attr, schema.time_name, has_times)

    def of_nodes(self, key: NodeKey, nodes: Integers, times: Any, **batching: Any) -> Epoch:
        snapshot, type = self.data.snapshot, self.data._types.nodes[key]
        if times is not None and self.time_attr is None:
            raise InvalidArgumentError("input_time needs a time_attr")
        if times is None and self.time_attr is not None:
            if "vertex_times" not in self._options:
                raise InvalidArgumentError(
                    f"{self.time_attr!r} is a time of edges, so the seeds need input_time"
                )
            times = snapshot.gather(self.time_attr, nodes, type).reshape(-1)
            if times.dtype.kind == "M" and np.isnat(times).any():
                raise InvalidArgumentError(f"some seeds have no {self.time_attr}: give input_time")
        return snapshot.sample_epoch(nodes, self.fanouts, type, **self._keywords(times), **batching)

    def of_links(
        self,
        key: EdgeKey,
        ends: Any,
        times: Any,
        negatives: NegativeSampling | None,
        **batching: Any,
    ) -> Epoch:
        if (times is None) != (self.time_attr is None):
            raise InvalidArgumentError("edge_label_time and time_attr go together")
        if negatives is not None:
            batching |= {
                "negatives": negatives.amount,
                "negative_kind": "any_pair" if negatives.is_binary() else "any_target",
                "source_weights": negatives.src_weight,
                "target_weights": negatives.dst_weight,
            }
        type, options = self.data._types.edges[key].name, self._keywords(times) | batching
        return self.data.snapshot.sample_links(ends[0], ends[1], self.fanouts, type, **options)

    def kept_times(self, times: Any) -> tuple[Any, torch.Tensor | None]:
        """A copy for the epochs, and the integers that a batch has for them."""
        if times is None:
            return None, None
        ticks, digits = ticks_and_digits(times)
        snapshot = self.data.snapshot
        kept = ticks.copy() if digits == STORE_UNIT else datetimes_of(ticks, digits)
        if digits != STORE_UNIT and self._digits is None:
            ticks = store_times(snapshot._graph, times) // 10**snapshot.schema.time_digits
        elif digits != STORE_UNIT:
            unit = datetimes_of(ticks[:0], self._digits or 0).dtype
            ticks = datetimes_of(ticks, digits).astype(unit).view(np.int64)
        return kept, torch.tensor(ticks)

    def _store_times(self, times: Any) -> Any:
        ticks, digits = ticks_and_digits(times)
        if digits != STORE_UNIT or self._digits is not None:
            return datetimes_of(ticks, (self._digits or 0) if digits == STORE_UNIT else digits)
        scale = 10**self.data.snapshot.schema.time_digits
        limit = np.iinfo(np.int64).max // scale
        if (np.abs(ticks) > limit).any() and self.data.snapshot.schema.time_unit != "unknown":
            raise InvalidArgumentError(
                f"the time {np.abs(ticks).max()} cannot be in the store's unit, which is "
                f"{self.data.snapshot.schema.time_unit} since 1970: give datetimes"
            )
        return ticks.clip(-limit, limit) * scale

    def _keywords(self, times: Any) -> dict[str, Any]:
        """The options of one epoch."""
        options, device, snapshot = dict(self._options), self.data.device, self.data.snapshot
        if times is not None:
            options["times"] = self._store_times(times)
        if device.type != "cpu" and not snapshot._origin.is_remote:
            stream = torch.cuda.current_stream(device).cuda_stream
            options |= {"device": str(device), "stream": stream, "keep_on_gpu": True}
        return options


def draw_seed(generator: torch.Generator | None = None) -> int:
    """So that `torch.manual_seed` repeats a run, and each DataLoader worker has its own draws."""
    device = generator.device if generator else "cpu"
    return int(torch.randint(2**63 - 1, (), generator=generator, device=device))
