"""From a text edge list in the page cache to a store that is durable on disk."""

import os
import shutil
import struct
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from contest import Contest, Measurement, Trial
from graph import Graph, check_store
from programs import Programs, Worker
from reference import require


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    settings, text = programs.settings, graph.plain_text
    # A Matrix Market file may declare vertices that an edge list cannot show.
    vertex_count = int(np.count_nonzero(graph.in_degrees + graph.out_degrees))

    def trial(load: Callable[[Path], float], _run: int) -> Measurement:
        folder = settings.scratch / "imported"
        folder.mkdir()
        try:
            os.sync()  # Nobody waits for another's writes.
            seconds = load(folder)
            size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        figures = {"seconds": seconds, "bytes/edge": size / graph.edge_count}
        return Measurement(seconds, graph.edge_count, figures)

    def ours(folder: Path) -> float:
        start = time.perf_counter()
        programs.ours().run("import", folder, text, "--threads", settings.threads)
        seconds = time.perf_counter() - start
        check_store(programs, folder, vertex_count, graph.edge_count)
        return seconds

    def database(worker: Worker, folder: Path) -> float:
        reply = worker.ask(text=text, database=folder / "graph")
        found, wanted = (reply["vertices"], reply["edges"]), (vertex_count, graph.edge_count)
        require(found == wanted, f"{found} vertices and edges, not {wanted}")
        return float(reply["seconds"])

    def gap(folder: Path) -> float:
        start = time.perf_counter()
        programs.gap("converter").run("-f", text, "-b", folder / "graph.sg")
        with (folder / "graph.sg").open("rb") as file:
            os.fsync(file.fileno())
            seconds = time.perf_counter() - start
            (edges,) = struct.unpack("=xq", file.read(9))
        # It drops parallel edges and self loops.
        first_copies = np.diff(graph.edge_keys, prepend=-1) != 0
        wanted = np.count_nonzero(first_copies & (graph.targets() != graph.sources))
        require(edges == wanted, f"{edges} edges, not {wanted}")
        return seconds

    duckdb = programs.worker(programs.python_peer("duckdb", "duckdb_import"))
    kuzu = programs.worker(programs.python_peer("kuzu", "kuzu_import"))
    peers: dict[str, Trial] = {
        "DuckDB, one direction": partial(trial, partial(database, duckdb)),
        "GAP converter, no id map": partial(trial, gap),
        "Kuzu, given the vertices": partial(trial, partial(database, kuzu)),
    }
    megabytes = text.stat().st_size / 1e6
    yield Contest(f"import: {megabytes:,.1f} MB of text", partial(trial, ours), peers)
