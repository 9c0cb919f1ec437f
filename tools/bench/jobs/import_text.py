"""From a text edge list in the page cache to a store that is durable on disk."""

import os
import shutil
import struct
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from contest import Contest, Measurement, Trial
from graph import Graph, check_store
from programs import Programs, Worker
from reference import require


class ImportTrials:
    """Each loads the graph into a new folder, and checks the counts."""

    def __init__(self, graph: Graph, programs: Programs) -> None:
        self._programs = programs
        # A Matrix Market file may declare vertices that an edge list cannot show.
        vertices = int(np.count_nonzero(graph.in_degrees + graph.out_degrees))
        self._counts = (vertices, graph.edge_count)

    def of(self, load: Callable[[Path], float]) -> Trial:
        def trial(_run: int) -> Measurement:
            folder, edges = self._programs.settings.scratch / "imported", self._counts[1]
            folder.mkdir()
            try:
                os.sync()  # Nobody waits for another's writes.
                seconds = load(folder)
                size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            finally:
                shutil.rmtree(folder, ignore_errors=True)
            return Measurement(seconds, edges, {"seconds": seconds, "bytes/edge": size / edges})

        return trial

    def ours(self, file: Path) -> Trial:
        def load(folder: Path) -> float:
            start, programs = time.perf_counter(), self._programs
            programs.ours().run("import", folder, file, "--threads", programs.settings.threads)
            seconds = time.perf_counter() - start
            check_store(programs, folder, *self._counts)
            return seconds

        return self.of(load)

    def worker(self, worker: Worker, **files: Path) -> Trial:
        def load(folder: Path) -> float:
            reply = worker.ask(database=folder / "graph", **files)
            found = (reply["vertices"], reply["edges"])
            require(found == self._counts, f"{found} vertices and edges, not {self._counts}")
            return float(reply["seconds"])

        return self.of(load)


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    text, trials = graph.plain_text, ImportTrials(graph, programs)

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
        "DuckDB, one direction": trials.worker(duckdb, text=text),
        "GAP converter, no id map": trials.of(gap),
        "Kuzu, given the vertices": trials.worker(kuzu, text=text),
    }
    megabytes = text.stat().st_size / 1e6
    yield Contest(f"import: {megabytes:,.1f} MB of text", trials.ours(text), peers)
