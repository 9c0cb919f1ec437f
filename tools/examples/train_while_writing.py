"""Trains GraphSAGE on Cora while another process adds most of the citations."""

import argparse
import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import sage
import torch
from numpy.typing import NDArray

import edgeloam
from edgeloam.pyg import NeighborLoader, load

PARTS = 10


def add_citations(store: Path, parts: list[NDArray[np.int64]]) -> None:
    with edgeloam.open(store, write=True) as database:
        for part in parts:
            # The store is undirected, so it adds each edge both ways.
            database.commit(edgeloam.WriteBatch().add_edges(*part.T))
            time.sleep(0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cora", type=Path, help="the folder with cora.cites and cora.content")
    parser.add_argument("store", type=Path, help="a new folder")
    args = parser.parse_args()

    citations = np.unique(np.sort(np.loadtxt(args.cora / "cora.cites", np.int64)), axis=0)
    first, *later = np.array_split(np.random.default_rng(0).permutation(citations), PARTS)
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, first)
        sage.create_cora(args.store, args.cora, Path(file.name))

    torch.manual_seed(0)
    database = edgeloam.open(args.store)
    data = load(database)
    model = sage.make_model(data.num_features)
    optimizer = sage.make_optimizer(model)
    writer = multiprocessing.get_context("spawn").Process(
        target=add_citations, args=(args.store, later)
    )
    writer.start()
    epochs_left = 3
    while epochs_left:
        loader = NeighborLoader(
            data, sage.FANOUTS, input_nodes=data.train_mask, batch_size=256, shuffle=True
        )
        sage.train_epoch(model, optimizer, loader)
        print(f"an epoch on commit {data.snapshot.commit_number}, with {data.num_edges} edges")
        epochs_left -= not writer.is_alive()
        data = load(database)  # An epoch sees one snapshot throughout, and the next a newer one.
    print(f"test accuracy: {sage.accuracy(model, data):.4f}")


if __name__ == "__main__":
    main()
