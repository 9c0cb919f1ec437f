"""Our NeighborLoader. The store has edge ids, since PyG's batches have them."""

from typing import Any

import numpy as np

import edgeloam
from edgeloam.pyg import NeighborLoader, load
from workers.loader_epochs import pyg_arrays, serve_loader
from workers.protocol import Message, read_config, read_edge_index


def store(config: Message, path: str) -> None:
    features = np.load(config["features"], mmap_mode="r")
    edgeloam.create(path, read_edge_index(config), columns={"x": features}, edge_ids=True)


def open_loader(request: Message) -> Any:
    data = load(request["load"], threads=read_config()["threads"], memory=request.get("memory"))
    seeds = np.fromfile(request["seeds"], np.int64)
    return NeighborLoader(data, request["fanouts"], seeds, batch_size=request["batch_size"])


if __name__ == "__main__":
    serve_loader(store, open_loader, lambda batch: batch.x, pyg_arrays)
