"""Rows of 100 float32 features, gathered from memory into a buffer that is used again."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from contest import Contest, Measurement
from graph import Graph
from jobs.writes import fresh_copy
from programs import Programs, Worker
from reference import require

WIDTH = 100
ROWS = 100_000  # About the vertices of one batch.
PARTS = 32


def features_of(graph: Graph) -> Path:
    def write(path: Path) -> None:
        np.save(path, np.random.default_rng(5).random((graph.vertex_count, WIDTH), np.float32))

    return graph.cached("features.npy", write)


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    features = features_of(graph)
    store = fresh_copy(graph.store, programs.settings.scratch / "features")
    programs.ours().run("import-column", store, "x", features)
    rows = min(ROWS, graph.vertex_count)

    def trial(worker: Worker, run: int) -> Measurement:
        indices = np.random.default_rng(run).integers(graph.vertex_count, size=rows * PARTS)
        seconds = worker.ask(column="x", indices=indices, rows=rows)["seconds"]
        expected = np.load(features, mmap_mode="r")[indices[-rows:]]
        require((worker.answer / "rows").read_bytes() == expected.tobytes(), "the rows differ")
        return Measurement(seconds, len(indices), {"GB/s": len(indices) * WIDTH * 4e-9 / seconds})

    ours = partial(trial, programs.our_worker("sample", store=store))
    torch = programs.worker(programs.python_peer("torch", "torch_gather"), features=features)
    title = f"gather: {rows} rows of {WIDTH} float32 at a time"
    yield Contest(title, ours, {"torch.index_select": partial(trial, torch)}, "M rows/s")
