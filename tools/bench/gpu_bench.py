#!/usr/bin/env python3
"""Runs the GPU path and its baselines on some graphs, checks the answers and prints the ratios.

It needs PyTorch with CUDA, and the package on PYTHONPATH.
 The status is 1 if Edgeloam fails or answers wrongly.
"""

import argparse
import gc
import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean

import torch

from contest import Contest, Outcome, run_job
from gpu import pagerank, sample, train
from gpu.graph import GpuGraph
from programs import Programs, Settings, absolute, drive

JOBS: dict[str, Callable[[GpuGraph, Programs], Iterator[Contest]]] = {
    "iteration": pagerank.run_iteration,
    "weighted": partial(pagerank.run_iteration, weighted=True),
    "refresh": pagerank.run_refresh,
    "calls": pagerank.run_calls,
    "streaming": pagerank.run_streaming,
    "sample": sample.run_sample,
    "gather": sample.run_gather,
    "train": train.run_train,
}
USUAL = [
    "kronecker-22:iteration,weighted,calls,sample,gather,train",
    "kronecker-24:iteration,calls,streaming,refresh",
    "kronecker-26:iteration",
    "uniform-22:iteration",
    "mesh-24:iteration",
]


def plan(text: str) -> tuple[str, list[str]]:
    graph, _, jobs = text.rpartition(":")
    if not graph or not set(jobs.split(",")) <= set(JOBS):
        raise argparse.ArgumentTypeError(f"give GRAPH:JOB,JOB with jobs from {', '.join(JOBS)}")
    return graph, jobs.split(",")


def parse_arguments() -> Settings:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("plans", nargs="*", type=plan, metavar="GRAPH:JOBS", help=f"or a file ({' '.join(USUAL)})")
    add("--runs", type=int, default=3, help="timed runs, after one that warms up (3)")
    add("--build", type=absolute, default="build", help="the folder with bin/edgeloam (build)")
    add("--work", type=absolute, help="where stores are made; scale 26 takes 20 GB (BUILD)")
    return parser.parse_intermixed_args(namespace=Settings(threads=len(os.sched_getaffinity(0))))


def run_plan(settings: Settings, name: str, jobs: list[str]) -> list[Outcome]:
    graph = GpuGraph(name, Programs(settings))
    size = f"{graph.vertex_count} vertices, {graph.edge_count} edges"
    print(f"\n{name}: {size}, {settings.threads} threads")
    outcomes = []
    for job in jobs:
        torch.cuda.empty_cache()
        for outcome in run_job(JOBS[job], graph, settings):
            print(outcome.report(), flush=True)
            outcomes.append(outcome)
    return outcomes


def benchmark(settings: Settings) -> bool:
    passed = True
    ratios = []
    for name, jobs in settings.plans or map(plan, USUAL):
        outcomes = run_plan(settings, name, jobs)
        passed &= all(outcome.passed for outcome in outcomes)
        if name.startswith("kronecker-"):
            ratios += [o.ratio for o in outcomes if o.ratio and o.title.endswith("as stored")]
        shutil.rmtree(settings.scratch)
        settings.scratch.mkdir()
        gc.collect()  # A graph and its cache of ranks refer to each other.
    if len(ratios) > 1:
        print(
            f"\nKronecker iterations: {geometric_mean(ratios):.2f}x cuSPARSE, as a geometric mean"
        )
    return passed


if __name__ == "__main__":
    drive(benchmark, parse_arguments())
