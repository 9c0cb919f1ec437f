"""pyg-lib's neighbor sampler, called directly and without edge ids."""

from typing import Any

import numpy as np
import pyg_lib  # type: ignore[import, unused-ignore]
import torch
from numpy.typing import NDArray

from workers.protocol import CONFIG, Subgraph, read_array, read_in_edges
from workers.sampler_pool import serve_sampler


class PygSampler:
    def __init__(self) -> None:
        offsets, sources = read_in_edges()
        self._timed = CONFIG["mode"] == "temporal"
        self._options: dict[str, Any] = {"csc": True, "return_edge_id": False}
        if CONFIG["mode"] == "weighted":
            self._options["edge_weight"] = torch.from_numpy(read_array("weights.f32", np.float32))
        if self._timed:
            sources = read_array("sources_by_time.i32", np.int32)
            times = read_array("time_keys.i64", np.int64) & 0xFFFFFFFF
            self._options |= {"edge_time": torch.from_numpy(times), "disjoint": True}
        self._type = torch.int32 if len(sources) < 2**31 else torch.int64
        self._graph = [torch.from_numpy(a).to(self._type) for a in (offsets, sources)]

    def sample(
        self, seeds: NDArray[np.int64], fanouts: list[int], times: NDArray[np.int64]
    ) -> tuple[Any, int]:
        batch = pyg_lib.sampler.neighbor_sample(
            *self._graph,
            torch.from_numpy(seeds).to(self._type),
            fanouts,
            seed_time=torch.from_numpy(times) if self._timed else None,
            **self._options,
        )
        return batch, len(batch[0])

    def subgraph_of(self, batch: Any) -> Subgraph:
        neighbors, expanded, vertices, _, vertices_per_hop, edges_per_hop = batch
        seed_of, vertices = vertices.numpy().T if self._timed else ([], vertices.numpy())
        return Subgraph(vertices, neighbors, expanded, vertices_per_hop, edges_per_hop, seed_of)


if __name__ == "__main__":
    serve_sampler(PygSampler())
