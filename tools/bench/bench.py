#!/usr/bin/env python3
"""Runs Edgeloam and its peers on one graph, checks their answers and prints the ratios.

The status is 1 if Edgeloam fails or answers wrongly. A peer that does is left out of the ratio.
"""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
from pathlib import Path

from contest import Contest
from graph import Graph, GraphSource
from jobs import (
    gather,
    import_text,
    loader,
    out_of_core,
    pagerank,
    pending,
    sample,
    sample_modes,
    service,
    writes,
)
from programs import PYTHON_PEERS, ContenderError, Programs, Settings

JOBS = {
    "sample": sample.run,
    "threads": sample.run_threads,
    "modes": sample_modes.run,
    "gather": gather.run,
    "loader": loader.run,
    "out-of-core": out_of_core.run,
    "pagerank": pagerank.run,
    "import": import_text.run,
    "writes": writes.run,
    "pending": pending.run,
    "service": service.run,
    "clients": service.run_clients,
}


def job_name(text: str) -> str:
    if text not in JOBS:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(JOBS)}")
    return text


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def absolute(text: str) -> Path:
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", type=job_name, help=f"{', '.join(JOBS)} (all)")
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("--scale", type=positive, help="a Kronecker graph of 2^SCALE ids and 16 edges an id")
    source("--graph", type=absolute, help="an edge list, CSV or Matrix Market file, maybe gzipped")
    add("--uniform", action="store_true", help="with --scale: random edges, so no hubs")
    add("--symmetric", action="store_true", help="add the reverse of each edge")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="(all cores)")
    add("--runs", type=positive, default=5, help="timed runs, after one that warms up (5)")
    add(
        "--batches",
        type=positive,
        default=64,
        help="batches in a run of the sample and loader jobs (64)",
    )
    add("--memory", type=positive, default=256, help="MiB for the out-of-core job (256)")
    add("--seconds", type=positive, default=60, help="how long the clients job runs (60)")
    add("--build", type=absolute, default="build", help="the folder with bin/edgeloam (build)")
    add("--work", type=absolute, help="where prepared graphs are kept (BUILD/bench)")
    add("--json", type=absolute, help="also write every run's figures to this file")
    add("--gap", type=absolute, help="the folder with GAP's pr_spmv and converter")
    add("--python", default=sys.executable, help="the interpreter of the Python peers (this one)")
    for peer in PYTHON_PEERS:
        add(f"--{peer}-python", metavar="PYTHON", help=f"another interpreter for {peer}")
    args = parser.parse_intermixed_args()
    if args.uniform and args.graph:
        parser.error("--uniform goes with --scale")
    args.work = args.work or args.build / "bench"
    return args


def benchmark(args: argparse.Namespace, scratch: Path) -> bool:
    settings = Settings(
        threads=args.threads,
        runs=args.runs,
        batches=args.batches,
        memory_bytes=args.memory << 20,
        crowd_seconds=args.seconds,
        build=args.build,
        scratch=scratch,
        gap=args.gap,
        pythons={peer: getattr(args, f"{peer}_python") or args.python for peer in PYTHON_PEERS},
    )
    source = GraphSource(args.graph, args.scale, args.uniform, args.symmetric)
    graph = Graph(source, args.work, Programs(settings))
    setup = {
        "graph": source.name,
        "vertices": graph.vertex_count,
        "edges": graph.edge_count,
        "threads": settings.threads,
        "runs": settings.runs,
    }
    print(", ".join(f"{key}: {value}" for key, value in setup.items()), flush=True)

    contests: list[Contest] = []
    for job in args.jobs or JOBS:
        with Programs(settings) as programs:
            for contest in JOBS[job](graph, programs):
                print(f"\n{contest.report()}", flush=True)
                contests.append(contest)
                if args.json:  # After each contest, so that an interrupted run leaves its figures.
                    results = setup | {"contests": [dataclasses.asdict(c) for c in contests]}
                    args.json.write_text(json.dumps(results, indent=2) + "\n")
    return all(contest.passed for contest in contests)


def main() -> int:
    args = parse_arguments()
    try:
        args.work.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=args.work) as scratch:
            return 0 if benchmark(args, Path(scratch)) else 1
    except (ContenderError, OSError, ValueError) as error:
        print(f"bench.py: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
