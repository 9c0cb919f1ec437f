"""Durable commits against RocksDB, SQLite and Ladybug, and the cost of a hub or a large store."""

import json
import os
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from contest import Contest, Measurement, Trial
from edge_text import write_edges
from graph import Graph
from programs import Programs, Worker
from reference import require

BATCH_SIZE = 10_000
BULK_EDGES = 1_000_000
SINGLE_EDGES = 1_000
WRITERS = 16
HUB_DEGREE = 10_000_000
OPENINGS = 20


def edges_like(graph: Graph, count: int, seed: int) -> NDArray[np.int32]:
    """The sources of some of the graph's edges, with the targets of others."""
    random = np.random.default_rng(seed)
    sources = graph.sources[random.integers(graph.edge_count, size=count)]
    targets = np.searchsorted(graph.offsets, random.integers(graph.edge_count, size=count), "right")
    return np.column_stack([sources, targets - 1]).astype(np.int32)


def fresh_copy(store: Path, copy: Path) -> Path:
    """Segments never change, so they are linked."""
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(store, copy, ignore=shutil.ignore_patterns("*.seg"))
    for segment in store.glob("segments/*.seg"):
        os.link(segment, copy / "segments" / segment.name)
    os.sync()
    return copy


def edge_count(programs: Programs, store: Path) -> int:
    return int(json.loads(programs.ours().run("info", store, "--json"))["edges"])


def new_folder(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.sync()
    return folder


def databases(programs: Programs) -> dict[str, Worker]:
    """The embedded peers that an application would use."""
    return {
        name: programs.worker(programs.python_peer(name.lower(), f"{name.lower()}_writes"))
        for name in ("SQLite", "Ladybug")
    }


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    scratch = programs.settings.scratch
    us = programs.our_worker("writes")
    rocksdb = programs.peer_worker("rocksdb")
    edges_file = scratch / "edges.i32"

    def measurement(seconds: float, edges: int, batch_size: int) -> Measurement:
        return Measurement(seconds, edges, {"us/commit": 1e6 * seconds / -(-edges // batch_size)})

    def commit(
        store: Path, edges: NDArray[np.int32], size: int, look: bool, _run: int, writers: int = 1
    ) -> Measurement:
        edges.tofile(edges_file)
        wanted = edge_count(programs, store) + len(edges)
        copy = fresh_copy(store, scratch / "written")
        reply = us.ask(
            store=copy, edges=edges_file, batch_size=size, look_each_time=look, writers=writers
        )
        require(reply["edges"] == wanted == edge_count(programs, copy), "an edge was lost")
        return measurement(reply["seconds"], len(edges), size)

    def put(edges: NDArray[np.int32], size: int, directions: int, _run: int) -> Measurement:
        edges.tofile(edges_file)
        folder = new_folder(scratch / "peer")
        reply = rocksdb.ask(store=folder, edges=edges_file, batch_size=size, directions=directions)
        require(reply["keys"] == directions * len(edges), "a key was lost")
        return measurement(reply["seconds"], len(edges), size)

    def insert(
        peer: Worker, edges: NDArray[np.int32], size: int, writers: int, _run: int
    ) -> Measurement:
        edges.tofile(edges_file)
        store = new_folder(scratch / "peer") / "db"
        reply = peer.ask(store=store, edges=edges_file, batch_size=size, writers=writers)
        require(reply["edges"] == len(edges), "an edge was lost")
        return measurement(reply["seconds"], len(edges), size)

    def inserts(edges: NDArray[np.int32], size: int, writers: int = 1) -> dict[str, Trial]:
        return {name: partial(insert, peer, edges, size, writers) for name, peer in peers.items()}

    peers = databases(programs)
    bulk = edges_like(graph, min(BULK_EDGES, graph.edge_count), seed=1)
    yield Contest(
        f"writes: {len(bulk):,} edges in durable batches of {BATCH_SIZE:,}, then a snapshot",
        partial(commit, graph.store, bulk, BATCH_SIZE, False),
        {"RocksDB, a key an edge and direction": partial(put, bulk, BATCH_SIZE, 2)}
        | inserts(bulk, BATCH_SIZE),
    )
    yield Contest(
        "writes: single durable edges",
        partial(commit, graph.store, bulk[:SINGLE_EDGES], 1, False),
        {"RocksDB, one synced key": partial(put, bulk[:SINGLE_EDGES], 1, 1)}
        | inserts(bulk[:SINGLE_EDGES], 1),
    )
    singles = bulk[: 4 * SINGLE_EDGES]
    yield Contest(
        f"writes: single durable edges from {WRITERS} threads",
        partial(commit, graph.store, singles, 1, False, writers=WRITERS),
        {"the same from one thread": partial(commit, graph.store, singles, 1, False)}
        | inserts(singles, 1, WRITERS),
    )

    # Vertex 0 is the hub, and vertex 1 has no out-edge.
    leaves = np.arange(1, min(HUB_DEGREE, graph.edge_count) + 1, dtype=np.int32)
    write_edges(scratch / "star.el", np.column_stack([np.zeros_like(leaves), leaves]))
    programs.ours().run("import", star := scratch / "star", scratch / "star.el")
    targets = np.random.default_rng(2).choice(leaves, SINGLE_EDGES)
    at_hub, at_leaf = (np.column_stack([np.full_like(targets, v), targets]) for v in (0, 1))
    yield Contest(
        f"writes: an edge and a snapshot at a vertex with {len(leaves):,} neighbors",
        partial(commit, star, at_hub, 1, True),
        {"the same at a small vertex": partial(commit, star, at_leaf, 1, True)},
    )

    with graph.plain_text.open() as whole, (scratch / "tenth.el").open("w") as part:
        part.writelines(islice(whole, graph.edge_count // 10 + 1))
    programs.ours().run("import", tenth := scratch / "tenth", scratch / "tenth.el")
    programs.ours().run("import", full := scratch / "full", graph.plain_text)
    with graph.plain_text.open() as whole:
        vertex = whole.readline().split()[0]

    def open_store(store: Path, _run: int) -> Measurement:
        replies = [us.ask(store=store, id=vertex) for _ in range(OPENINGS)]
        require(all(reply["neighbors"] > 0 for reply in replies), "the vertex has lost its edge")
        seconds = sum(reply["seconds"] for reply in replies)
        return Measurement(seconds, OPENINGS, {"ms/opening": 1e3 * seconds / OPENINGS})

    yield Contest(
        "opening a store and reading one vertex's neighbors",
        partial(open_store, full),
        {"the same with a tenth of the edges": partial(open_store, tenth)},
    )
