"""PyG's NeighborLoader, on a graph that is saved in the order that spares it a sort."""

from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader

from workers.loader_epochs import loader_arguments, serve_loader
from workers.protocol import CONFIG, Message, read_edge_index


def store(path: str) -> None:
    arrays = {"x": np.load(CONFIG["features"]), "edge_index": read_edge_index()}
    torch.save({name: torch.from_numpy(array) for name, array in arrays.items()}, path)


def open_loader(request: Message) -> Any:
    seeds = torch.from_numpy(np.fromfile(request["seeds"], np.int64))
    data = Data(**torch.load(request["load"]))
    return NeighborLoader(
        data, request["fanouts"], seeds, is_sorted=True, **loader_arguments(request)
    )


if __name__ == "__main__":
    serve_loader(store, open_loader)
