"""One rank of the shards' benchmark, under torchrun. Rank 0 prints a line of JSON for each run."""

import hashlib
import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

import edgeloam
from edgeloam.pyg import NeighborLoader, load

CONFIG = json.loads(sys.argv[1])
ALL_CORES = sorted(os.sched_getaffinity(0))
RANK, RANKS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
THREADS = max(CONFIG["threads"] // RANKS, 1)
OWN_CORES = {ALL_CORES[(RANK * THREADS + i) % len(ALL_CORES)] for i in range(THREADS)}


def report(name: str, work: Callable[[], dict[str, Any]]) -> None:
    """The slowest rank's time, and what each found."""
    dist.barrier()
    before, start = edgeloam.traffic(), time.perf_counter()
    own = work()
    own["seconds"] = own.get("seconds", time.perf_counter() - start)
    dist.barrier()
    after = edgeloam.traffic()
    own["received"] = after.bytes_received - before.bytes_received
    own["rounds"] = after.rounds - before.rounds
    found: list[Any] = [None] * RANKS
    dist.all_gather_object(found, own)
    if RANK == 0:
        print(json.dumps({"name": name, "ranks": found}), flush=True)


def epoch(loader: NeighborLoader, seed: int) -> dict[str, Any]:
    torch.manual_seed(seed)
    size, start = 0, time.perf_counter()
    for batch in loader:
        size += batch.x.nbytes + batch.edge_index.nbytes + batch.n_id.nbytes
    seconds, digest = time.perf_counter() - start, hashlib.sha256()
    for values in (batch.x, batch.edge_index, batch.n_id):
        digest.update(values.contiguous().numpy())
    return {"seconds": seconds, "batches": len(loader), "bytes": size, "digest": digest.hexdigest()}


def rank(graph: edgeloam.Snapshot | None) -> dict[str, Any]:
    if graph is None:
        return {"seconds": 0}
    start = time.perf_counter()
    scores = graph.pagerank(iterations=CONFIG["iterations"], device="cpu").scores
    return {
        "seconds": time.perf_counter() - start,
        "digest": hashlib.sha256(scores.data).hexdigest(),
    }


def on_all_cores(work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Threads that it starts keep those cores."""
    os.sched_setaffinity(0, ALL_CORES[: CONFIG["threads"]])
    try:
        return work()
    finally:
        os.sched_setaffinity(0, OWN_CORES)


def main() -> None:
    os.sched_setaffinity(0, OWN_CORES)
    torch.set_num_threads(1)
    dist.init_process_group("gloo")
    stores = {
        name: load(CONFIG[name], distributed=True, threads=THREADS) for name in ("shards", "whole")
    }
    count = stores["whole"].num_nodes
    seeds = np.random.default_rng(0).permutation(count)[: CONFIG["seeds"] * RANKS]
    options = {"batch_size": CONFIG["batch_size"], "shuffle": True, "distributed": True}
    loaders = {
        name: NeighborLoader(data, CONFIG["fanouts"], seeds, **options)
        for name, data in stores.items()
    }
    for run in range(CONFIG["runs"] + 1):
        for name, loader in loaders.items():
            report(f"epoch on {name}", partial(epoch, loader, run))

    one = None if RANK else edgeloam.open(CONFIG["whole"], threads=CONFIG["threads"]).snapshot()
    for _ in range(CONFIG["runs"] + 1):
        report("ranks on shards", partial(rank, stores["shards"].snapshot))
        report("ranks on whole", partial(on_all_cores, partial(rank, one)))
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
