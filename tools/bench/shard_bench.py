#!/usr/bin/env python3
"""Shards a Kronecker graph with features, and times ranks on the shards against the whole store.

The status is 1 if a step fails, takes over 110% of the budget, or gives another answer.
"""

import argparse
import json
import os
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jobs.gather import WIDTH
from jobs.sample import BATCH_SIZE, FANOUTS
from large_bench import LargeGraph
from programs import Program, Settings, absolute, drive
from reference import require

ITERATIONS = 20
PROJECTED_EDGES = 100e9
LINK_BYTES_A_SECOND = 100e9 / 8


@dataclass(frozen=True)
class Measured:
    """Of one rank."""

    ranks: int
    threads: int
    vertices: int
    edges: int
    store_bytes: int
    shard_bytes: int
    batches_a_second: float
    batches_a_second_of_a_copy: float
    received_for_a_batch: float
    received_for_an_iteration: float
    iteration_seconds_of_one_store: float


def build(settings: Settings, shards: Path) -> tuple[dict[str, Any], int]:
    """Returns the store's info, and the size of the largest shard."""
    graph, text, rows = LargeGraph(settings), shards.with_name("e.tsv"), shards.with_name("x.npy")
    graph.run("generate", text, "--scale", settings.scale)
    os.sync()
    seconds = graph.run("import", graph.store, text).seconds
    text.unlink()
    count = json.loads(graph.run("info", graph.store, "--json").output)["vertices"]
    with rows.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (count, WIDTH)}
        np.lib.format.write_array_header_1_0(file, header)
        for first in range(0, count, 1 << 16):  # A child's peak memory includes this one's.
            shape = (min(1 << 16, count - first), WIDTH)
            np.random.default_rng(first).random(shape, np.float32).tofile(file)
    os.sync()
    seconds += graph.run("import-column", graph.store, "x", rows).seconds
    rows.unlink()
    info = json.loads(graph.run("info", graph.store, "--json").output)
    print(f"{count:,} vertices and {info['edges']:,} edges, {info['bytes'] / 1e9:.2f} GB")

    done = graph.within_budget("shard", shards, "--shards", settings.ranks)
    print(f"sharding: {done}, {done.seconds / seconds:.2f} of the import's {seconds:.1f} s")
    largest = max(
        json.loads(graph.run("info", one, "--json").output)["bytes"] for one in shards.iterdir()
    )
    print(f"the largest of {settings.ranks} shards: {largest / info['bytes']:.1%} of the store")
    return info, largest


def run_ranks(settings: Settings, shards: Path) -> dict[str, list[list[dict[str, Any]]]]:
    """By the name of a trial, each run's answers by rank. The first run warms up."""
    config = {
        "whole": LargeGraph(settings).store,
        "shards": shards,
        "threads": settings.threads,
        "runs": settings.runs,
        "seeds": settings.batches * BATCH_SIZE,
        "batch_size": BATCH_SIZE,
        "fanouts": FANOUTS[0],
        "iterations": ITERATIONS,
    }
    paths = [str(Path(__file__).parent), str(settings.build / "python")]
    torchrun = Program(
        [sys.executable, "-m", "torch.distributed.run", "--rdzv-backend=c10d"],
        {
            "PYTHONPATH": os.pathsep.join([*paths, os.environ.get("PYTHONPATH", "")]),
            "GLOO_SOCKET_IFNAME": "lo",
            "OMP_NUM_THREADS": "1",
        },
    )
    output = torchrun.run(
        *("--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"),
        *(f"--nproc-per-node={settings.ranks}", "--module", "workers.edgeloam_ranks"),
        json.dumps(config, default=str),
    )
    runs = defaultdict(list)
    for line in output.splitlines():
        if line.startswith("{"):
            runs[json.loads(line)["name"]].append(json.loads(line)["ranks"])
    for ours, whole in zip(runs["epoch on shards"], runs["epoch on whole"], strict=True):
        same = [one["digest"] for one in ours] == [one["digest"] for one in whole]
        require(same, "the batches differ")
    digests = {one["digest"] for run in runs["ranks on shards"] for one in run}
    require(digests == {runs["ranks on whole"][0][0]["digest"]}, "the ranks differ")
    return runs


def measure(settings: Settings) -> Measured:
    shards = settings.scratch / "shards"
    info, largest = build(settings, shards)
    runs = run_ranks(settings, shards)

    def median(name: str, field: str) -> float:
        return statistics.median(float(max(one[field] for one in run)) for run in runs[name][1:])

    def spread(name: str) -> str:
        first, *rest = (max(one["seconds"] for one in run) for run in runs[name])
        return f"{min(rest):.3f} to {max(rest):.3f} s, the first {first:.3f} s"

    batches = median("epoch on shards", "batches")
    rates = [batches / median(f"epoch on {name}", "seconds") for name in ("shards", "whole")]
    received, size = (median("epoch on shards", field) / batches for field in ("received", "bytes"))
    shard_seconds, one_seconds = (
        median(f"ranks on {one}", "seconds") for one in ("shards", "whole")
    )
    print(
        f"a rank's batches a second: {rates[0]:.1f} on shards, and {rates[1]:.1f} on a whole copy,"
        f" so {rates[0] / rates[1]:.0%}\n"
        f"  epochs: {spread('epoch on shards')}; on copies {spread('epoch on whole')}\n"
        f"  a batch of {size / 1e6:.1f} MB takes {received / 1e6:.1f} MB, {received / size:.0%};"
        f" {median('epoch on shards', 'rounds') / batches:.1f} rounds for each batch\n"
        f"PageRank, {ITERATIONS} iterations: {shard_seconds:.3f} s on shards, and"
        f" {one_seconds:.3f} s on one store, so {one_seconds / shard_seconds:.0%}\n"
        f"  on shards {spread('ranks on shards')}; on one store {spread('ranks on whole')}"
    )
    return Measured(
        ranks=settings.ranks,
        threads=max(settings.threads // settings.ranks, 1),
        vertices=info["vertices"],
        edges=info["edges"],
        store_bytes=info["bytes"],
        shard_bytes=largest,
        batches_a_second=rates[0],
        batches_a_second_of_a_copy=rates[1],
        received_for_a_batch=received,
        received_for_an_iteration=median("ranks on shards", "received") / (ITERATIONS + 2),
        iteration_seconds_of_one_store=one_seconds / ITERATIONS,
    )


def project(measured: Measured, machines: int) -> str:
    """A graph of the same shape, with batches of the same size and shards that fit in memory."""
    growth = PROJECTED_EDGES / measured.edges
    more_remote = (1 - 1 / machines) / (1 - 1 / measured.ranks)
    # What shards add to a batch's time grows with the share that is remote.
    own_seconds = 1 / measured.batches_a_second_of_a_copy
    seconds = own_seconds + (1 / measured.batches_a_second - own_seconds) * more_remote
    link_seconds = measured.received_for_a_batch * more_remote / LINK_BYTES_A_SECOND
    common = (measured.shard_bytes * measured.ranks - measured.store_bytes) / (measured.ranks - 1)
    shard_bytes = growth * (common + (measured.store_bytes - common) / machines)
    summing = growth * measured.iteration_seconds_of_one_store * measured.ranks / machines
    swapping = growth * measured.received_for_an_iteration * more_remote / LINK_BYTES_A_SECOND
    return (
        f"  {machines} machines: a shard of {shard_bytes / 1e9:,.0f} GB;"
        f" {machines / max(seconds, link_seconds):,.0f} batches a second in all,"
        f" where the links allow {machines / link_seconds:,.0f};"
        f" an iteration in {summing + swapping:.1f} s, of which {swapping:.1f} s on the link"
    )


def parse_arguments() -> Settings:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--scale", type=int, default=24, help="2^SCALE ids and 16 edges an id (24)")
    add("--ranks", type=int, default=4, choices=range(2, 65), metavar="N", help="and shards (4)")
    add("--memory", type=int, default=1024, help="the budget for sharding, in MiB (1024)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="of all (all cores)")
    add("--batches", type=int, default=256, help="each rank's, in an epoch (256)")
    add("--runs", type=int, default=5, help="timed runs, after one that warms up (5)")
    add("--build", type=absolute, default="build", help="the folder with bin/edgeloam (build)")
    add("--work", type=absolute, help="where its files go (BUILD)")
    return parser.parse_args(namespace=Settings())


def benchmark(settings: Settings) -> bool:
    measured = measure(settings)
    print(
        f"A PROJECTION to {PROJECTED_EDGES / 1e9:.0f} billion edges on 100 Gb/s links,"
        f" with one rank of {measured.threads} cores on each machine:"
    )
    print("\n".join(project(measured, machines) for machines in (16, 64)))
    return True  # A step that fails raises.


if __name__ == "__main__":
    drive(benchmark, parse_arguments())
