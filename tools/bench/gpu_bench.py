#!/usr/bin/env python3
"""Runs the GPU path and its baselines on some graphs, checks the answers and prints the ratios.

It needs PyTorch with CUDA. The status is 1 if Edgeloam fails or answers wrongly.
"""

import argparse
import gc
import os
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import torch

from contest import Contest
from gpu import pagerank, sample
from gpu.graph import GpuGraph
from programs import ContenderError, Programs, Settings

JOBS = {
    "iteration": pagerank.run_iteration,
    "calls": pagerank.run_calls,
    "streaming": pagerank.run_streaming,
    "sample": sample.run_sample,
    "gather": sample.run_gather,
}
USUAL = [
    "kronecker-22:iteration,calls,sample,gather",
    "kronecker-24:iteration,calls,streaming",
    "kronecker-26:iteration",
    "uniform-22:iteration",
    "mesh-24:iteration",
]


def plan(text: str) -> tuple[str, list[str]]:
    graph, _, jobs = text.rpartition(":")
    if not graph or not set(jobs.split(",")) <= set(JOBS):
        raise argparse.ArgumentTypeError(f"give GRAPH:JOB,JOB with jobs from {', '.join(JOBS)}")
    return graph, jobs.split(",")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("plans", nargs="*", type=plan, metavar="GRAPH:JOBS", help=f"or a file ({' '.join(USUAL)})")
    add("--runs", type=int, default=3, help="timed runs, after one that warms up (3)")
    add("--build", type=Path, default="build", help="the folder with bin/edgeloam (build)")
    add("--work", type=Path, help="where stores are made; scale 26 takes 20 GB (BUILD)")
    return parser.parse_intermixed_args()


def benchmark(args: argparse.Namespace, name: str, jobs: list[str], scratch: Path) -> list[Contest]:
    threads = len(os.sched_getaffinity(0))
    settings = Settings(threads, args.runs, build=args.build.absolute(), scratch=scratch.absolute())
    graph = GpuGraph(name, Programs(settings))
    print(f"\n{name}: {graph.vertex_count} vertices, {graph.edge_count} edges, {threads} threads")
    contests = []
    for job in jobs:
        torch.cuda.empty_cache()
        with Programs(settings) as programs:
            for contest in JOBS[job](graph, programs):
                print(contest.report(), flush=True)
                contests.append(contest)
    return contests


def main() -> int:
    args = parse_arguments()
    passed = True
    ratios = []
    try:
        for name, jobs in args.plans or map(plan, USUAL):
            with tempfile.TemporaryDirectory(dir=args.work or args.build) as scratch:
                contests = benchmark(args, name, jobs, Path(scratch))
            passed &= all(contest.passed for contest in contests)
            if name.startswith("kronecker-"):
                ratios += [c.ratio for c in contests if c.ratio and c.title.endswith("as stored")]
            gc.collect()  # A graph and its cache of ranks refer to each other.
    except (ContenderError, OSError, ValueError) as error:
        print(f"gpu_bench.py: {error}", file=sys.stderr)
        return 1
    if len(ratios) > 1:
        print(
            f"\nKronecker iterations: {geometric_mean(ratios):.2f}x cuSPARSE, as a geometric mean"
        )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
