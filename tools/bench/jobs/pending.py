"""Queries with 1% of the edges pending, against the same graph once it is compacted."""

import hashlib
import json
from collections.abc import Iterator
from functools import partial

import numpy as np

from contest import Contest, Measurement
from graph import Graph
from jobs.pagerank import ITERATIONS
from jobs.sample import BATCH_SIZE, FANOUTS, draw_seeds
from jobs.writes import edges_like, fresh_copy
from programs import Programs, Worker
from reference import require


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    settings, scratch = programs.settings, programs.settings.scratch
    half = graph.edge_count // 200 + 1
    doomed = np.random.default_rng(3).integers(graph.edge_count, size=half)
    targets = np.searchsorted(graph.offsets, doomed, "right") - 1
    removals = np.column_stack([graph.sources[doomed], targets]).astype(np.int32)
    edits = np.concatenate([removals, edges_like(graph, half, seed=4)])
    pending = fresh_copy(graph.store, scratch / "pending")
    programs.our_worker("writes").ask(
        store=pending, edges=edits, batch_size=10_000, removals=half, leaves_pending=True
    )
    info = json.loads(programs.ours().run("info", pending, "--json"))
    require(info["pending_edits"] == 2 * half, "the edits are not pending")
    programs.ours().run("compact", compacted := fresh_copy(pending, scratch / "compacted"))

    answers: dict[str, str] = {}

    def require_same(worker: Worker, question: str) -> None:
        """Each question is put to both stores."""
        files = sorted(worker.answer.iterdir())
        digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
        require(bool(files) and answers.setdefault(question, digest) == digest, "answers differ")

    def sample(fanouts: list[int], worker: Worker, run: int) -> Measurement:
        seeds = draw_seeds(graph, settings.batches, np.random.default_rng(run))
        keep = list(range(settings.batches)) if run == 0 else [0]
        reply = worker.ask(seeds=seeds, batch_size=BATCH_SIZE, fanouts=fanouts, keep=keep, run=run)
        require_same(worker, f"{fanouts} {run}")
        return Measurement(reply["seconds"], reply["edges"])

    def rank(worker: Worker, _run: int) -> Measurement:
        reply = worker.ask(iterations=ITERATIONS)
        require_same(worker, "ranks")
        return Measurement(reply["seconds"], graph.edge_count * ITERATIONS)

    # The second budget holds one direction of the edges, and has no room for a flat copy of it.
    budgets = {"": 0, " and no memory to spare": max(10 * graph.edge_count, 128 << 20)}
    contests = [
        (f"sample {fanouts}{how}", "sample", memory, partial(sample, fanouts))
        for how, memory in budgets.items()
        for fanouts in FANOUTS
    ]
    for title, program, memory, trial in [*contests, ("pagerank", "pagerank", 0, partial(rank))]:
        start = partial(programs.our_worker, program, device="cpu", memory=memory)
        yield Contest(
            f"pending: {title}, with {2 * half:,} edits",
            partial(trial, start(store=pending)),
            {"the same once compacted": partial(trial, start(store=compacted))},
        )
