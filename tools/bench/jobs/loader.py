"""An epoch through Python: batches with 100 float32 features, in a new process."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from contest import Contest, Measurement, Trial
from graph import Graph
from jobs.gather import features_of
from jobs.sample import BATCH_SIZE, FANOUTS
from programs import ContenderError, Program, Programs
from reference import Subgraph, check_sample, require

MILLION = 10**6  # A contest counts in millions.
MEBIBYTE = 1 << 20
# Python holds the batch that it was given while it takes the next, and the budget counts one.
HELD_BATCHES = 1


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    settings = programs.settings
    features = features_of(graph)
    seeds = np.random.default_rng(0).permutation(graph.vertex_count)
    seeds = seeds[: settings.batches * BATCH_SIZE]
    batches = -(-len(seeds) // BATCH_SIZE)
    contenders = {
        "Edgeloam": programs.python_peer("edgeloam", "edgeloam_loader", tuned=False),
        "PyG with pyg-lib": programs.python_peer("pyg", "pyg_loader"),
        "DGL": programs.python_peer("dgl", "dgl_loader"),
    }
    replies: dict[str, list[dict[str, Any]]] = {}

    def ask(program: Program, **request: object) -> dict[str, Any]:
        worker = programs.worker(program, graph=graph.folder, features=features)
        try:
            return worker.ask(**request)
        finally:
            worker.close()

    def epoch(name: str, kind: str, _run: int, **request: object) -> Measurement:
        stored = settings.scratch / f"stored for {kind}"
        if not stored.exists():
            ask(contenders[kind], store=stored)
        request |= {"seeds": seeds, "batch_size": BATCH_SIZE, "fanouts": FANOUTS[0]}
        reply = ask(contenders[kind], load=stored, **request)
        require(reply["batches"] == batches, f"{reply['batches']} batches, not {batches}")
        last = Subgraph.load(answer := settings.scratch / "answer", 0)
        check_sample(graph, last, seeds[(batches - 1) * BATCH_SIZE :], FANOUTS[0], kind == "DGL")
        expected = np.load(features, mmap_mode="r")[last.vertices]
        require((answer / "rows").read_bytes() == expected.tobytes(), "the features differ")
        replies.setdefault(name, []).append(reply)
        figures = {"first batch s": reply["first_seconds"], "rows/batch": reply["rows"] / batches}
        if not request.get("workers"):
            figures["peak MiB"] = reply["peak_bytes"] / MEBIBYTE
        return Measurement(reply["seconds"], batches * MILLION, figures)

    def replay(name: str, field: str, unit: float) -> Trial:
        """A contest of another figure of the same runs, in which less is better."""

        def trial(run: int) -> Measurement:
            if run >= len(replies.get(name, [])):
                raise ContenderError("it has no such run")
            return Measurement(replies[name][run][field] / unit, MILLION)

        return trial

    peers: dict[str, Trial] = {kind: partial(epoch, kind, kind) for kind in list(contenders)[1:]}
    alone = list(peers)
    for kind in alone:
        name = f"{kind}, {settings.threads} workers"
        peers[name] = partial(epoch, name, kind, workers=settings.threads)
    title = f"loader: fan-outs {FANOUTS[0]}, {batches} batches of {BATCH_SIZE}"
    yield Contest(title, partial(epoch, "Edgeloam", "Edgeloam"), peers, "batches/s")
    alone = [kind for kind in alone if kind in replies]
    we_failed = len(replies.get("Edgeloam", [])) <= settings.runs
    if we_failed or not alone:
        return

    firsts = {name: replay(name, "first_seconds", 1) for name in peers if name in replies}
    title = "loader: time to the first batch"
    yield Contest(title, replay("Edgeloam", "first_seconds", 1), firsts, "1/s")

    smallest = min(alone, key=lambda kind: replies[kind][-1]["added_bytes"])
    held = HELD_BATCHES * replies["Edgeloam"][-1]["largest_batch_bytes"]
    budget = replies[smallest][-1]["added_bytes"] // 4 - held

    def bounded(run: int) -> Measurement:
        measured = epoch("bounded", "Edgeloam", run, memory=budget)
        figures = measured.figures | {"batches/s": batches / measured.seconds}
        return Measurement(replies["bounded"][run]["added_bytes"] / 1e9, MILLION, figures)

    if budget > 2 * held:  # A small graph is no larger than its batches.
        title = f"loader: peak memory beyond the imports, with a budget of {budget // MEBIBYTE} MiB"
        peers = {smallest: replay(smallest, "added_bytes", 1e9)}
        yield Contest(title, bounded, peers, "1/GB", runs=1)
