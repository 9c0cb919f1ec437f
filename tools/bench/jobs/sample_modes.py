"""Weighted draws without replacement, and temporal draws with a time for each seed."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from contest import Contest, run_contest
from edge_text import write_edges
from graph import Graph, check_store, time_of
from jobs.sample import BATCH_SIZE, FANOUTS, peers, trial
from programs import Programs
from reference import require


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    settings = programs.settings
    batches = max(settings.batches // 4, 1)  # The peers take about a second for a weighted one.
    require(len(graph.weights) == len(graph.time_keys), "the peers' arrays differ in length")
    text = graph.cached("with_data.el", partial(_write_with_data, graph))

    for mode, column in (("weighted", ["--weight", 3]), ("temporal", ["--time", 4])):
        store = settings.scratch / mode
        programs.ours().run("import", store, text, *column)
        check_store(programs, store, graph.vertex_count, graph.edge_count)
        timed = partial(trial, graph, settings.scratch, batches, mode=mode)
        with Programs(settings) as own:
            ours = own.worker(own.ours("edgeloam-bench-sample"), store=store)
            yield run_contest(
                f"{mode}: fan-outs {FANOUTS[0]}, up to {batches} batches of {BATCH_SIZE}",
                partial(timed, ours, FANOUTS[0]),
                {
                    name: partial(timed, peer, FANOUTS[0], resamples=again)
                    for name, peer, again in peers(graph, own, mode)
                },
                settings.runs,
            )
        shutil.rmtree(store)


def _write_with_data(graph: Graph, path: Path) -> None:
    columns = [graph.sources, graph.targets(), graph.weights, time_of(graph.edge_keys)]
    write_edges(path, np.column_stack([column.astype(np.int32) for column in columns]))
