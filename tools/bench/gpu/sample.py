"""Sampling with relabeling, and gathering rows, both with the results left on the GPU."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from contest import Contest, Measurement, Trial
from gpu.copies import time_copies
from gpu.graph import TIMES, GpuGraph
from gpu.wholegraph import WholeGraph
from jobs.sample import BATCH_SIZE, FANOUTS
from programs import Programs
from reference import require

BATCHES = 1024
PEER_BATCHES = 64
LARGE_BATCH = 16_384
ROW_FLOATS = 128
ROWS = 1 << 20


def run_sample(graph: GpuGraph, programs: Programs) -> Iterator[Contest]:
    us, wholegraph = programs.our_worker("gpu", store=graph.weighted_store), WholeGraph(graph)

    def seeds_of(run: int, count: int) -> torch.Tensor:
        torch.manual_seed(run)
        return torch.randperm(graph.vertex_count)[:count]

    def ours(size: int, batches: int, run: int, **mode: Any) -> Measurement:
        seeds = seeds_of(run, size * batches)
        if "links" in mode:
            seeds = graph.pairs[:, torch.randint(graph.edge_count, (size * batches,))].long()
        reply = us.ask(
            seeds=seeds.flatten().cpu().numpy(),
            batch_size=size,
            fanouts=FANOUTS[0],
            run=run,
            **mode,
        )
        require(reply["as_on_cpu"], "a batch differs from the CPU's")
        figures = {"µs/batch": 1e6 * reply["seconds"] / batches}
        return Measurement(reply["seconds"], reply["edges"], figures)

    def peer(size: int, run: int, weighted: bool = False) -> Measurement:
        batches = seeds_of(run, size * PEER_BATCHES).int().split(size)
        return wholegraph.sample(list(batches), FANOUTS[0], weighted)

    def as_batches(trial: Trial, run: int) -> Measurement:
        figures = trial(run).figures
        return Measurement(figures["µs/batch"] / 1e6, 10**6, figures)

    title, usual = f"sample: fan-outs {FANOUTS[0]}", partial(ours, BATCH_SIZE, BATCHES)
    yield Contest(
        f"{title}, batches of {BATCH_SIZE}", usual, {"WholeGraph": partial(peer, BATCH_SIZE)}
    )
    yield Contest(
        f"{title}, batches of {LARGE_BATCH}",
        partial(ours, LARGE_BATCH, 128),
        {"WholeGraph": partial(peer, LARGE_BATCH)},
    )
    yield Contest(
        f"{title}, one batch of {BATCH_SIZE} alone",
        partial(as_batches, partial(ours, BATCH_SIZE, 1, repeats=101)),
        {"WholeGraph": partial(as_batches, partial(peer, BATCH_SIZE))},
        "batches/s",
    )
    yield Contest(
        f"{title}, weighted",
        partial(usual, weighted=True),
        {"WholeGraph": partial(peer, BATCH_SIZE, weighted=True)},
    )
    for name, trial in (
        ("links with a negative each, and excluded", partial(ours, BATCH_SIZE, 256, links=True)),
        ("vertex times that admit half", partial(usual, before=TIMES // 2)),
    ):
        yield Contest(f"{title}, {name}", trial, {"the same with uniform draws": usual})


def run_gather(graph: GpuGraph, programs: Programs) -> Iterator[Contest]:
    scratch = programs.settings.scratch
    table = torch.rand(graph.vertex_count, ROW_FLOATS)
    np.save(scratch / "x.npy", table.cpu().numpy())
    programs.ours().run("import-column", graph.store, "wide", scratch / "x.npy", "--order", "index")
    us = programs.our_worker("gpu", store=graph.store)

    def ours(_run: int) -> Measurement:
        indices = torch.randint(graph.vertex_count, (16 * ROWS,))
        seconds = us.ask(column="wide", indices=indices.cpu().numpy(), rows=ROWS)["seconds"]
        expected = table[indices[-ROWS:]].cpu().numpy().tobytes()
        require((us.answer / "rows").read_bytes() == expected, "the rows differ")
        return Measurement(seconds, len(indices) * ROW_FLOATS * 4 // 1000)

    copy = partial(time_copies, torch.rand(ROWS, ROW_FLOATS))
    title = f"gather: {ROWS} random cached rows of {ROW_FLOATS} float32 at a time"
    yield Contest(title, ours, {"a copy of as many bytes": copy}, "GB/s")
