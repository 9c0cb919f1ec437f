"""DGL's DataLoader, on a graph that is saved as the int32 columns that it samples."""

from typing import Any

import dgl  # type: ignore[import, unused-ignore]
import numpy as np
import torch

from workers.dgl_sample import DglSampler
from workers.loader_epochs import loader_arguments, serve_loader
from workers.protocol import CONFIG, Message, read_in_edges


def store(path: str) -> None:
    offsets, sources = (torch.from_numpy(array).int() for array in read_in_edges())
    graph = dgl.graph(("csc", (offsets, sources, torch.empty(0).int())), num_nodes=len(offsets) - 1)
    graph.ndata["x"] = torch.from_numpy(np.load(CONFIG["features"]))
    dgl.save_graphs(path, [graph.formats("csc")], formats="csc")


def open_loader(request: Message) -> Any:
    graph = dgl.load_graphs(request["load"])[0][0].formats("csc")
    seeds = torch.from_numpy(np.fromfile(request["seeds"], np.int64)).int()
    # Its fused sampler drops vertices on int32 graphs.
    sampler = dgl.dataloading.NeighborSampler(
        request["fanouts"][::-1], prefetch_node_feats=["x"], fused=False
    )
    return dgl.dataloading.DataLoader(graph, seeds, sampler, **loader_arguments(request))


def features(batch: Any) -> Any:
    return batch[2][0].srcdata["x"]


if __name__ == "__main__":
    serve_loader(store, open_loader, features, lambda batch: DglSampler.subgraph_of(batch[2][::-1]))
