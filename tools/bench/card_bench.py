#!/usr/bin/env python3
"""Figures for the SmartSSD: simulated, projected or synthesized, and none from a card.

The status is 1 if a job fails or misses a target.
"""

import argparse

from cards import cycles, epoch, synthesis
from programs import Programs, Settings, absolute, drive

JOBS = {
    "cycles": cycles.run,
    "epoch": epoch.run_kernel_time,
    "link": epoch.run_link,
    "synthesis": synthesis.run,
}


def parse_arguments() -> Settings:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", help=f"{', '.join(JOBS)} (all)")
    add("--shrink", type=int, default=256, help="how much smaller the simulated graph is (256)")
    add("--threads", type=int, default=2, help="the cores that the projected host spares (2)")
    add("--build", type=absolute, default="build", help="the folder with bin/edgeloam (build)")
    args = parser.parse_args(namespace=Settings())
    if unknown := set(args.jobs) - set(JOBS):
        parser.error(f"{', '.join(sorted(unknown))}: choose from {', '.join(JOBS)}")
    if args.shrink < 4 or args.threads < 1:
        parser.error("--shrink is at least 4, and --threads at least 1")
    return args


def benchmark(settings: Settings) -> bool:
    missed = []
    for job in settings.jobs or JOBS:
        with Programs(settings) as programs:
            report = JOBS[job](programs)
        print(report, end="\n\n", flush=True)
        missed += report.missed
    return not missed


if __name__ == "__main__":
    drive(benchmark, parse_arguments())
