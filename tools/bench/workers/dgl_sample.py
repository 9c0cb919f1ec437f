"""DGL's neighbor sampler: the loop of its NeighborSampler, less the copy of edge ids."""

from typing import Any

import dgl  # type: ignore[import, unused-ignore]
import numpy as np
import torch
from numpy.typing import NDArray

from workers.protocol import CONFIG, Subgraph, read_array, read_in_edges
from workers.sampler_pool import serve_sampler


class DglSampler:
    def __init__(self) -> None:
        offsets, sources = read_in_edges()
        self._fused = CONFIG["fused"]
        # The fused sampler drops vertices on int32 graphs; the other is faster on them.
        self._type = torch.int64 if self._fused or len(sources) >= 2**31 else torch.int32
        arrays = [torch.from_numpy(a).to(self._type) for a in (offsets, sources)]
        no_edge_ids = torch.empty(0, dtype=self._type)
        self._graph = dgl.graph(("csc", (*arrays, no_edge_ids)), num_nodes=len(offsets) - 1)
        self._options: dict[str, Any] = {}
        if CONFIG["mode"] == "weighted":
            self._graph.edata["weight"] = torch.from_numpy(read_array("weights.f32", np.float32))
            self._options = {"prob": "weight"}
        self._mapping: dict[str, Any] = {}  # The fused sampler's table, kept between calls.

    def sample(
        self, seeds: NDArray[np.int64], fanouts: list[int], _times: NDArray[np.int64]
    ) -> tuple[Any, int]:
        frontier = torch.from_numpy(seeds).to(self._type)
        blocks = []
        for fanout in fanouts:
            if self._fused:
                block = self._graph.sample_neighbors_fused(
                    frontier, fanout, mapping=self._mapping, copy_edata=False, **self._options
                )
            else:
                drawn = self._graph.sample_neighbors(
                    frontier, fanout, copy_edata=False, **self._options
                )
                block = dgl.to_block(drawn, frontier)
            frontier = block.srcdata[dgl.NID]
            blocks.append(block)
        return blocks, sum(block.num_edges() for block in blocks)

    @staticmethod
    def subgraph_of(batch: Any) -> Subgraph:
        # Each block's vertices begin with those of the one before, so their numbers agree.
        neighbors, expanded = zip(*(block.edges() for block in batch), strict=True)
        ends = [0, batch[0].num_dst_nodes(), *(block.num_src_nodes() for block in batch)]
        vertices = batch[-1].srcdata[dgl.NID]
        counts = [block.num_edges() for block in batch]
        return Subgraph(vertices, torch.cat(neighbors), torch.cat(expanded), np.diff(ends), counts)


if __name__ == "__main__":
    serve_sampler(DglSampler())
