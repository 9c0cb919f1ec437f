"""Our NeighborLoader. The store has edge ids, since PyG's batches have them."""

from typing import Any

import numpy as np

import edgeloam
from edgeloam.pyg import NeighborLoader, load
from workers.loader_epochs import serve_loader
from workers.protocol import CONFIG, Message, read_edge_index


def store(path: str) -> None:
    features = np.load(CONFIG["features"], mmap_mode="r")
    edgeloam.create(path, read_edge_index(), columns={"x": features}, edge_ids=True)


def open_loader(request: Message) -> Any:
    data = load(request["load"], threads=CONFIG["threads"], memory=request.get("memory"))
    seeds = np.fromfile(request["seeds"], np.int64)
    return NeighborLoader(data, request["fanouts"], seeds, batch_size=request["batch_size"])


if __name__ == "__main__":
    serve_loader(store, open_loader)
