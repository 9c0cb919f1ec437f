"""Predicts WN18RR's typed links: a relational graph convolution, and DistMult's score."""

import argparse
import gzip
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch_geometric.utils import scatter

import edgeloam
from edgeloam.pyg import LinkNeighborLoader, StoredData, load

WIDTH = 32
EdgeType = tuple[str, str, str]


class Model(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, data: StoredData) -> None:
        super().__init__()
        self.types = data.edge_types
        self.words = torch.nn.Parameter(0.1 * torch.randn(data.num_nodes, WIDTH))
        self.messages = torch.nn.Parameter(torch.ones(len(self.types), WIDTH))
        self.relations = torch.nn.Parameter(torch.ones(len(self.types), WIDTH))

    def forward(self, batch: Any, type: EdgeType) -> torch.Tensor:
        x = self.words[batch["node"].n_id]
        ends = [batch[one].edge_index for one in self.types]
        sent = torch.cat(
            [x[sources] * scale for (sources, _), scale in zip(ends, self.messages, strict=True)]
        )
        x = x + scatter(
            sent, torch.cat([targets for _, targets in ends]), dim_size=len(x), reduce="mean"
        )
        heads, tails = batch[type].edge_label_index
        return (x[heads] * self.relations[self.types.index(type)] * x[tails]).sum(dim=1)


def read_test_links(file: Path, graph: edgeloam.Snapshot) -> dict[EdgeType, torch.Tensor]:
    """Those between words that training has seen."""
    links = defaultdict(list)
    with gzip.open(file, "rt") if file.suffix == ".gz" else file.open() as lines:
        for head, relation, tail in map(str.split, lines):
            if None not in (ends := (graph.find(head), graph.find(tail))):
                links["node", relation, "node"].append(ends)
    return {type: torch.tensor(pairs).T for type, pairs in links.items()}


def batches(data: StoredData, links: dict[EdgeType, Any]) -> Iterator[tuple[Any, EdgeType]]:
    """Each is of one type, and the types come in random order."""
    loaders = {
        type: LinkNeighborLoader(
            data,
            [8],
            (type, ends),
            neg_sampling="binary",
            exclude_links=True,
            batch_size=2048,
            shuffle=True,
        )
        for type, ends in links.items()
    }
    turns = [type for type, loader in loaders.items() for _ in range(len(loader))]
    epochs = {type: iter(loader) for type, loader in loaders.items()}
    for type in random.sample(turns, len(turns)):
        yield next(epochs[type]), type


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("wn18rr", type=Path, help="the folder with train.txt and test.txt")
parser.add_argument("store", type=Path, help="it is made if it is not there")
parser.add_argument("--epochs", type=int, default=4)
args = parser.parse_args()

if not args.store.exists():
    edgeloam.create(
        args.store, next(args.wn18rr.glob("train.txt*")), format="triples", undirected=True
    )
random.seed(0)
torch.manual_seed(0)
data = load(args.store)
model = Model(data)
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
for _ in range(args.epochs):
    for batch, type in batches(data, dict.fromkeys(data.edge_types)):
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(model(batch, type), batch[type].edge_label).backward()
        optimizer.step()

wins = []
with torch.no_grad():
    for batch, type in batches(
        data, read_test_links(next(args.wn18rr.glob("test.txt*")), data.snapshot)
    ):
        true, false = model(batch, type).chunk(2)
        wins.append(true > false)
print(f"test links that beat a random pair: {torch.cat(wins).float().mean():.4f}")
