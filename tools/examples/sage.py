"""GraphSAGE on Cora, for the examples beside this file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch_geometric.nn import GraphSAGE

import edgeloam
from edgeloam.pyg import NeighborLoader, StoredData

CLASSES = 7
FANOUTS = [15, 10]


def create_cora(store: Path, folder: Path, citations: Path | None = None) -> None:
    """`folder` has cora.cites and cora.content, which may be compressed."""
    papers = next(folder.glob("cora.content*"))
    with edgeloam.create(
        store,
        citations or folder / "cora.cites",
        vertices=papers,
        undirected=True,
        dedup=True,
        write=True,
    ) as database:
        order = np.random.default_rng(0).permutation(database.snapshot().index_count())
        database.import_column("train_mask", order < 0.6 * len(order))
        database.import_column("test_mask", order >= 0.6 * len(order))


def make_model(features: int) -> GraphSAGE:
    return GraphSAGE(features, 64, num_layers=2, out_channels=CLASSES, dropout=0.5)


def make_optimizer(model: torch.nn.Module) -> torch.optim.Optimizer:
    return torch.optim.Adam(model.parameters(), lr=0.005, weight_decay=5e-4)


def train_epoch(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, batches: Iterable[Any]
) -> list[Any]:
    """Returns each batch's seeds."""
    model.train()
    seeds = []
    for batch in batches:
        optimizer.zero_grad()
        scores = model(batch.x, batch.edge_index)[: batch.batch_size]
        F.cross_entropy(scores, batch.y[: batch.batch_size]).backward()
        optimizer.step()
        seeds.append(batch.n_id[: batch.batch_size])
    return seeds


def infer(model: GraphSAGE, data: StoredData) -> torch.Tensor:
    """Layer by layer over the whole graph, with every neighbor."""
    model.eval()
    hidden = None
    for layer in range(model.num_layers):
        outputs = []
        for batch in NeighborLoader(data, [-1], batch_size=1024, columns=[] if layer else ["x"]):
            x = batch.x if hidden is None else hidden[batch.n_id]
            with torch.no_grad():
                outputs.append(
                    model.inference_per_layer(layer, x, batch.edge_index, batch.batch_size)
                )
        hidden = torch.cat(outputs)
    return hidden


def accuracy(model: GraphSAGE, data: StoredData) -> float:
    is_right = infer(model, data).argmax(dim=1) == data.y
    return float(is_right[data.test_mask].float().mean())
