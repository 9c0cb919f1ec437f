"""pyg-lib's neighbor sampler, called directly and without edge ids."""

from typing import Any

import numpy as np
import pyg_lib  # type: ignore[import, unused-ignore]
import torch  # type: ignore[import, unused-ignore]
from numpy.typing import ArrayLike, NDArray

from workers.protocol import Message, read_config, read_in_edges
from workers.sampler_pool import serve_sampler


class PygSampler:
    def __init__(self, config: Message) -> None:
        offsets, sources = read_in_edges(config)
        self._type = torch.int32 if len(sources) < 2**31 else torch.int64
        self._graph = [torch.from_numpy(a).to(self._type) for a in (offsets, sources)]

    def sample(self, seeds: NDArray[np.int64], fanouts: list[int]) -> tuple[Any, int]:
        frontier = torch.from_numpy(seeds).to(self._type)
        batch = pyg_lib.sampler.neighbor_sample(
            *self._graph, frontier, fanouts, csc=True, return_edge_id=False
        )
        return batch, len(batch[0])

    def arrays(self, batch: Any) -> dict[str, ArrayLike]:
        neighbors, expanded, vertices, _, vertices_per_hop, edges_per_hop = batch
        return {
            "vertices": vertices.numpy(),
            "neighbors": neighbors.numpy(),
            "expanded": expanded.numpy(),
            "vertices_per_hop": vertices_per_hop,
            "edges_per_hop": edges_per_hop,
        }


if __name__ == "__main__":
    serve_sampler(PygSampler(read_config()), read_config()["processes"])
