"""Runs a kernel of the GAP Benchmark Suite."""

import re
import struct
from functools import partial
from pathlib import Path

import numpy as np

from graph import Graph, group, pack, weight_of
from programs import ContenderError, Programs


def run_gap(graph: Graph, programs: Programs, kernel: str, *flags: object) -> tuple[float, str]:
    """Returns the seconds of one trial, which leave out the loading, and all that it printed."""
    program = programs.gap(kernel)
    program.require_installed()
    is_weighted = kernel == "sssp"
    file = graph.cached(f"gap.{'w' * is_weighted}sg", partial(_write_graph, graph, is_weighted))
    output = program.run("-f", file, "-n", 1, "-a", *flags)
    seconds = re.search(r"Trial Time:\s*(\S+)", output)
    if seconds is None or float(seconds[1]) == 0:
        raise ContenderError(f"{kernel} printed no time")
    return float(seconds[1]), output


def _write_graph(graph: Graph, is_weighted: bool, path: Path) -> None:
    """GAP's binary form of a directed graph. Its converter would drop loops and parallel edges."""
    out_offsets, targets = group(graph.sources, graph.targets(), graph.vertex_count)
    sources = graph.sources
    if is_weighted:
        own = np.repeat(np.arange(graph.vertex_count, dtype=np.int32), graph.out_degrees)
        targets = np.column_stack([targets, weight_of(pack(targets, own)).astype(np.int32)])
        sources = np.column_stack([sources, graph.weights.astype(np.int32)])
    with path.open("wb") as file:
        file.write(struct.pack("=?qq", True, graph.edge_count, graph.vertex_count))
        for array in (out_offsets, targets, graph.offsets, sources):
            array.tofile(file)
