"""Trains GraphSAGE on Cora. With --device cuda, sampling and features are on the GPU too."""

import argparse
from pathlib import Path

import sage
import torch

from edgeloam.pyg import NeighborLoader, load

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cora", type=Path, help="the folder with cora.cites and cora.content")
parser.add_argument("store", type=Path, help="it is made if it is not there")
parser.add_argument("--device", default="cpu")
parser.add_argument("--epochs", type=int, default=10)
args = parser.parse_args()

if not args.store.exists():
    sage.create_cora(args.store, args.cora)
torch.manual_seed(0)
data = load(args.store).to(args.device)
loader = NeighborLoader(
    data, sage.FANOUTS, input_nodes=data.train_mask, batch_size=256, shuffle=True
)
model = sage.make_model(data.num_features).to(args.device)
optimizer = sage.make_optimizer(model)
for _ in range(args.epochs):
    sage.train_epoch(model, optimizer, loader)
print(f"test accuracy: {sage.accuracy(model, data):.4f}")
