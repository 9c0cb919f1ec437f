"""Rows of 100 float32 features, gathered from memory into a buffer that is used again."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from contest import Contest, Measurement, run_contest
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
    scratch = programs.settings.scratch
    features = features_of(graph)
    store = fresh_copy(graph.store, scratch / "features")
    programs.ours().run("import-column", store, "x", features)
    rows = min(ROWS, graph.vertex_count)

    def trial(worker: Worker, run: int) -> Measurement:
        indices = np.random.default_rng(run).integers(graph.vertex_count, size=rows * PARTS)
        indices.tofile(scratch / "indices.i64")
        seconds = worker.ask(column="x", indices=scratch / "indices.i64", rows=rows)["seconds"]
        expected = np.load(features, mmap_mode="r")[indices[-rows:]]
        require((worker.answer / "rows").read_bytes() == expected.tobytes(), "the rows differ")
        return Measurement(seconds, len(indices), {"GB/s": len(indices) * WIDTH * 4e-9 / seconds})

    torch = programs.worker(programs.python_peer("torch", "torch_gather"), features=features)
    yield run_contest(
        f"gather: {rows} rows of {WIDTH} float32 at a time",
        partial(trial, programs.worker(programs.ours("edgeloam-bench-sample"), store=store)),
        {"torch.index_select": partial(trial, torch)},
        programs.settings.runs,
        unit="M rows/s",
    )
