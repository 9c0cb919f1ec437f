#!/usr/bin/env python3
"""Runs Edgeloam and its peers on one graph, checks their answers and prints the ratios.

The status is 1 if Edgeloam fails or answers wrongly. A peer that does is left out of the ratio.
"""

import argparse
import dataclasses
import json
import os
import sys

from contest import Outcome, run_job
from graph import Graph
from jobs import (
    algorithms,
    features,
    gather,
    history,
    import_text,
    loader,
    out_of_core,
    pagerank,
    pending,
    points,
    sample,
    service,
    tables,
    writes,
)
from programs import PYTHON_PEERS, Programs, Settings, absolute, drive

JOBS = {
    "sample": sample.run,
    "threads": sample.run_threads,
    "modes": sample.run_modes,
    "gather": gather.run,
    "loader": loader.run,
    "out-of-core": out_of_core.run,
    "features": features.run,
    "pagerank": pagerank.run,
    "paths": algorithms.run_paths,
    "neighborhoods": algorithms.run_neighborhoods,
    "budget": algorithms.run_budget,
    "points": points.run,
    "local-rank": points.run_local_rank,
    "live": points.run_live,
    "import": import_text.run,
    "tables": tables.run,
    "writes": writes.run,
    "pending": pending.run,
    "history": history.run,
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


def parse_arguments() -> Settings:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", type=job_name, help=f"{', '.join(JOBS)} (all)")
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("--scale", type=positive, help="a Kronecker graph of 2^SCALE ids and 16 edges an id")
    source("--graph", type=absolute, help="an edge list, CSV or Matrix Market file, maybe gzipped")
    add("--uniform", action="store_true", help="with --scale: random edges, so no hubs")
    add("--mesh", action="store_true", help="with --scale: a square grid, which is undirected")
    add("--symmetric", action="store_true", help="add the reverse of each edge")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="(all cores)")
    add("--runs", type=positive, default=5, help="timed runs, after one that warms up (5)")
    add(
        "--batches",
        type=positive,
        default=64,
        help="batches in a run of the sample and loader jobs (64)",
    )
    add(
        "--memory",
        type=positive,
        default=256,
        help="MiB for the out-of-core job and for large tables (256)",
    )
    add(
        "--shares",
        type=lambda text: [float(share) for share in text.split(",")],
        default=[1 / 3, 0.9],
        help="the features job's budgets, as shares of the features (0.333,0.9)",
    )
    add("--stored-as", help="float16, bfloat16 or int8: how that job stores them (float32)")
    add("--seconds", type=positive, default=60, help="how long clients and a follower run (60)")
    add("--build", type=absolute, default="build", help="the folder with bin/edgeloam (build)")
    add("--work", type=absolute, help="where prepared graphs are kept (BUILD/bench)")
    add("--json", type=absolute, help="also write every run's figures to this file")
    add("--gap", type=absolute, help="the folder with GAP's programs")
    add("--python", default=sys.executable, help="the interpreter of the Python peers (this one)")
    for peer in PYTHON_PEERS:
        add(f"--{peer}-python", metavar="PYTHON", help=f"another interpreter for {peer}")
    args = parser.parse_intermixed_args(namespace=Settings())
    if args.uniform + args.mesh + bool(args.graph) > 1:
        parser.error("--uniform and --mesh each go with --scale")
    args.symmetric |= args.mesh
    args.work = args.work or args.build / "bench"
    return args


def benchmark(settings: Settings) -> bool:
    graph = Graph(Programs(settings))
    setup = {
        "graph": graph.name,
        "vertices": graph.vertex_count,
        "edges": graph.edge_count,
        "threads": settings.threads,
        "runs": settings.runs,
    }
    print(", ".join(f"{key}: {value}" for key, value in setup.items()), flush=True)

    outcomes: list[Outcome] = []
    for job in settings.jobs or JOBS:
        for outcome in run_job(JOBS[job], graph, settings):
            print(f"\n{outcome.report()}", flush=True)
            outcomes.append(outcome)
            if settings.json:  # After each contest, so that an interrupted run leaves its figures.
                results = setup | {"contests": [dataclasses.asdict(one) for one in outcomes]}
                settings.json.write_text(json.dumps(results, indent=2) + "\n")
    return all(outcome.passed for outcome in outcomes)


if __name__ == "__main__":
    drive(benchmark, parse_arguments())
