"""Neighbor sampling along in-edges, with deduplication and relabeling."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from contest import Contest, Measurement, run_contest
from graph import Graph
from programs import Programs, Worker
from reference import Subgraph, check_sample, require

BATCH_SIZE = 1024
FANOUTS = ([15, 10, 5], [20, 15, 10])
# Checking a batch takes far longer than drawing it, so these many are picked at random.
CHECKED_IN_WARM_UP = 8
CHECKED_IN_RUN = 1


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    settings = programs.settings
    # Distinct seeds, as in an epoch; pyg-lib is wrong for repeated ones.
    seed_count = min(settings.batches * BATCH_SIZE, graph.vertex_count)
    batches = -(-seed_count // BATCH_SIZE)

    def trial(worker: Worker, fanouts: list[int], resamples: bool, run: int) -> Measurement:
        random = np.random.default_rng(run)
        seeds = random.choice(graph.vertex_count, seed_count, replace=False)
        seeds.tofile(seeds_file := settings.scratch / "seeds.i64")
        keep = random.permutation(batches)[: CHECKED_IN_RUN if run else CHECKED_IN_WARM_UP].tolist()
        reply = worker.ask(
            seeds=seeds_file, batch_size=BATCH_SIZE, fanouts=fanouts, keep=keep, run=run
        )
        require(reply["batches"] == batches, f"{reply['batches']} batches, not {batches}")
        for batch in keep:
            batch_seeds = seeds[batch * BATCH_SIZE :][:BATCH_SIZE]
            check_sample(
                graph, Subgraph.load(worker.answer, batch), batch_seeds, fanouts, resamples
            )
        seconds, edges = reply["seconds"], reply["edges"]
        return Measurement(
            seconds, edges, {"batches/s": batches / seconds, "edges/batch": edges / batches}
        )

    ours = programs.worker(programs.ours("edgeloam-bench-sample"), store=graph.store)
    peers = list(_peers(graph, programs))
    for fanouts in FANOUTS:
        yield run_contest(
            f"sample: fan-outs {','.join(map(str, fanouts))}, {batches} batches of {BATCH_SIZE}",
            partial(trial, ours, fanouts, False),
            {name: partial(trial, worker, fanouts, resamples) for name, worker, resamples in peers},
            settings.runs,
        )


def _peers(graph: Graph, programs: Programs) -> Iterator[tuple[str, Worker, bool]]:
    """Each peer in each setting that may be its best, and whether it resamples."""
    cores = programs.settings.threads
    for processes in sorted({1, cores}):
        layout = "" if cores == 1 else ", threads" if processes == 1 else ", processes"
        start = partial(programs.worker, graph=graph.folder, processes=processes)
        dgl = programs.python_peer("dgl", "dgl_sample", threads=cores // processes)
        yield f"DGL int32{layout}", start(dgl, fused=False), True
        yield f"DGL fused{layout}", start(dgl, fused=True), True
        pyg = programs.python_peer("pyg", "pyg_sample", threads=cores // processes)
        yield f"pyg-lib{layout}", start(pyg), False
