"""Neighbor sampling along in-edges, with deduplication and relabeling."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from contest import Contest, Measurement, run_contest
from graph import LATEST_TIME, Graph
from programs import Programs, Worker
from reference import Subgraph, check_sample, check_weights, require

BATCH_SIZE = 1024
FANOUTS = ([15, 10, 5], [20, 15, 10])
# Checking a batch takes far longer than drawing it, so these many are picked at random.
CHECKED_IN_WARM_UP = 8
CHECKED_IN_RUN = 1


def trial(
    graph: Graph,
    scratch: Path,
    batches: int,
    worker: Worker,
    fanouts: list[int],
    run: int,
    *,
    resamples: bool = False,
    mode: str = "uniform",
) -> Measurement:
    # Distinct seeds, as in an epoch; pyg-lib is wrong for repeated ones.
    random = np.random.default_rng(run)
    seeds = random.choice(graph.vertex_count, min(batches * BATCH_SIZE, graph.vertex_count), False)
    seeds.tofile(scratch / "seeds.i64")
    batches = -(-len(seeds) // BATCH_SIZE)
    times = random.integers(LATEST_TIME // 2, LATEST_TIME, len(seeds))
    times.tofile(scratch / "times.i64")
    keep = random.permutation(batches)[: CHECKED_IN_RUN if run else CHECKED_IN_WARM_UP].tolist()
    reply = worker.ask(
        seeds=scratch / "seeds.i64",
        batch_size=BATCH_SIZE,
        fanouts=fanouts,
        keep=keep,
        run=run,
        weighted=mode == "weighted",
        **({"times": scratch / "times.i64"} if mode == "temporal" else {}),
    )
    require(reply["batches"] == batches, f"{reply['batches']} batches, not {batches}")
    for batch in keep:
        own = slice(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)
        sample = Subgraph.load(worker.answer, batch)
        check_sample(
            graph,
            sample,
            seeds[own],
            fanouts,
            resamples,
            times[own] if mode == "temporal" else None,
        )
        if mode == "weighted":
            check_weights(graph, sample, fanouts[-1])
    seconds, edges = reply["seconds"], reply["edges"]
    return Measurement(
        seconds, edges, {"batches/s": batches / seconds, "edges/batch": edges / batches}
    )


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    settings = programs.settings
    timed = partial(trial, graph, settings.scratch, settings.batches)
    ours = programs.worker(programs.ours("edgeloam-bench-sample"), store=graph.store)
    others = list(peers(graph, programs, "uniform"))
    for fanouts in FANOUTS:
        yield run_contest(
            f"sample: fan-outs {fanouts}, up to {settings.batches} batches of {BATCH_SIZE}",
            partial(timed, ours, fanouts),
            {name: partial(timed, peer, fanouts, resamples=again) for name, peer, again in others},
            settings.runs,
        )


def run_threads(graph: Graph, programs: Programs) -> Iterator[Contest]:
    settings = programs.settings
    timed = partial(trial, graph, settings.scratch, settings.batches)
    start = partial(programs.worker, programs.ours("edgeloam-bench-sample"), store=graph.store)
    yield run_contest(
        f"threads: fan-outs {FANOUTS[0]} on {settings.threads} threads",
        partial(timed, start(), FANOUTS[0]),
        {"the same on one thread": partial(timed, start(threads=1), FANOUTS[0])},
        settings.runs,
    )


def peers(graph: Graph, programs: Programs, mode: str) -> Iterator[tuple[str, Worker, bool]]:
    """Each peer that has the mode, in each setting that may be its best, and if it resamples."""
    cores = programs.settings.threads
    for processes in sorted({1, cores}):
        layout = "" if cores == 1 else ", threads" if processes == 1 else ", processes"
        start = partial(programs.worker, graph=graph.folder, processes=processes, mode=mode)
        dgl = programs.python_peer("dgl", "dgl_sample", threads=cores // processes)
        if mode != "temporal":
            yield f"DGL int32{layout}", start(dgl, fused=False), True
            yield f"DGL fused{layout}", start(dgl, fused=True), True
        pyg = programs.python_peer("pyg", "pyg_sample", threads=cores // processes)
        yield f"pyg-lib{layout}", start(pyg), False
