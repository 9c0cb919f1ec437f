"""Sampling with relabeling, and gathering rows, both with the results left on the GPU."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from contest import Contest, Measurement
from gpu.copies import time_copies
from gpu.graph import GpuGraph
from jobs.sample import BATCH_SIZE, FANOUTS
from programs import Programs
from reference import require

BATCHES = 1024
PEER_BATCHES = 64
ROW_FLOATS = 128
ROWS = 1 << 20


def _torch_batch(
    offsets: torch.Tensor, sources: torch.Tensor, labels: torch.Tensor, seeds: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """It is spared two things: a long list is drawn with replacement, and new rows are by index."""
    labels[seeds] = torch.arange(len(seeds))
    vertices, neighbors, expanded, known = [seeds], [], [], len(seeds)
    for fanout in FANOUTS[0]:
        begins = offsets[vertices[-1]]
        degrees = (offsets[vertices[-1] + 1] - begins).unsqueeze(1)
        places = torch.arange(fanout)
        drawn = torch.randint(1 << 62, (len(begins), fanout)) % degrees.clamp(min=1)
        rows, columns = (places < degrees).nonzero(as_tuple=True)
        found = sources[begins[rows] + torch.where(degrees > fanout, drawn, places)[rows, columns]]
        fresh = found[labels[found] < 0].unique()
        labels[fresh] = torch.arange(known, known + len(fresh))
        neighbors.append(labels[found])
        expanded.append(rows + (known - len(begins)))
        vertices.append(fresh)
        known += len(fresh)
    reached = torch.cat(vertices)
    labels[reached] = -1
    return reached, torch.cat(neighbors), torch.cat(expanded)


def run_sample(graph: GpuGraph, programs: Programs) -> Iterator[Contest]:
    us = programs.our_worker("gpu", store=graph.store)
    offsets, sources = (array.long() for array in graph.lists(graph.pairs, merged=False))
    labels = torch.full((graph.vertex_count,), -1)

    def seeds_of(run: int) -> torch.Tensor:
        torch.manual_seed(run)
        return torch.randperm(graph.vertex_count)[: BATCHES * BATCH_SIZE]

    def ours(run: int) -> Measurement:
        seeds = seeds_of(run).cpu().numpy()
        reply = us.ask(seeds=seeds, batch_size=BATCH_SIZE, fanouts=FANOUTS[0], run=run)
        require(reply["as_on_cpu"], "a batch differs from the CPU's")
        return Measurement(reply["seconds"], reply["edges"])

    def peer(run: int) -> Measurement:
        batches = seeds_of(run).split(BATCH_SIZE)[:PEER_BATCHES]
        torch.cuda.synchronize()
        start = time.perf_counter()
        samples = [_torch_batch(offsets, sources, labels, seeds) for seeds in batches]
        torch.cuda.synchronize()
        seconds = time.perf_counter() - start
        vertices, neighbors, expanded = samples[-1]
        drawn = vertices[expanded] << 32 | vertices[neighbors]
        edges = graph.pairs[1].long() << 32 | graph.pairs[0]
        require(torch.isin(drawn, edges).all(), "a sampled edge is not in the graph")
        return Measurement(seconds, sum(len(sample[1]) for sample in samples))

    title = f"sample: fan-outs {FANOUTS[0]}, up to {BATCHES} batches of {BATCH_SIZE}"
    yield Contest(title, ours, {"plain PyTorch": peer})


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
