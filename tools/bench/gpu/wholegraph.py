"""NVIDIA's WholeGraph, on which cuGraph-PyG samples, as a peer."""

import atexit
import time
from functools import cache
from typing import Any

import torch

from contest import Measurement
from gpu.graph import GpuGraph
from programs import NotInstalledError
from reference import require


@cache
def _library() -> Any:
    try:
        import pylibwholegraph.torch as wholegraph  # type: ignore[import, unused-ignore]
    except ImportError as error:
        raise NotInstalledError(f"this Python has no WholeGraph: {error}") from None
    store = torch.distributed.HashStore()
    torch.distributed.init_process_group("nccl", store=store, rank=0, world_size=1)
    atexit.register(torch.distributed.destroy_process_group)
    wholegraph.init(0, 1, 0, 1, "error")
    return wholegraph


class WholeGraph:
    """It has the in-edges and their weights in the GPU's memory, from its first sample on."""

    def __init__(self, graph: GpuGraph) -> None:
        self._graph = graph
        self._structure: Any = None

    def _load(self) -> None:
        library, graph = _library(), self._graph

        def held(values: torch.Tensor) -> Any:
            tensor = library.create_wholememory_tensor(
                library.get_global_communicator(),
                "continuous",
                "cuda",
                [len(values)],
                values.dtype,
                [1],
            )
            tensor.get_local_tensor()[0].copy_(values)
            return tensor

        self._edges, order = (graph.pairs[1].long() << 32 | graph.pairs[0]).sort()
        offsets = torch.searchsorted(self._edges, torch.arange(graph.vertex_count + 1) << 32)
        self._structure = library.GraphStructure()
        self._structure.set_csr_graph(held(offsets), held(self._edges.int()))
        self._structure.set_edge_attribute("weight", held(graph.weights[order]))

    def sample(
        self, batches: list[torch.Tensor], fanouts: list[int], weighted: bool
    ) -> Measurement:
        if self._structure is None:
            self._load()
        torch.set_default_device(None)  # A default device slows every call of PyTorch.
        torch.cuda.synchronize()
        start, count = time.perf_counter(), 0
        for seeds in batches:
            vertices, edges, _, _ = self._structure.multilayer_sample_without_replacement(
                seeds, fanouts, "weight" if weighted else None
            )
            count += sum(hop.shape[1] for hop in edges)
        torch.cuda.synchronize()
        seconds = time.perf_counter() - start
        torch.set_default_device("cuda")
        drawn = vertices[1][edges[0][1]].long() << 32 | vertices[0][edges[0][0]]
        found = self._edges[torch.searchsorted(self._edges, drawn).clamp(max=len(self._edges) - 1)]
        require(torch.equal(found, drawn), "a sampled edge is not in the graph")
        return Measurement(seconds, count, {"µs/batch": 1e6 * seconds / len(batches)})
