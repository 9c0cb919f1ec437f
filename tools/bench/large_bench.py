#!/usr/bin/env python3
"""Imports a graph far larger than the budget from a pipe, then verifies, samples and ranks it.

The status is 1 if a step fails, gives wrong counts, or takes over 110% of the budget.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from graph import EDGE_FACTOR
from programs import Settings, absolute, drive
from reference import require

SEEDS = 100_000


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, peak {self.peak_bytes / 2**20:,.0f} MiB"


class LargeGraph:
    def __init__(self, settings: Settings) -> None:
        self._program = str(settings.build / "bin" / "edgeloam")
        self._threads = settings.threads
        self._budget = settings.memory << 20
        self._scratch = settings.scratch
        self.store = settings.scratch / "large.db"

    def _command(self, *arguments: object) -> list[str]:
        return [self._program, *map(str, arguments), "--threads", str(self._threads)]

    def run(self, *arguments: object, stdin: IO[bytes] | None = None) -> Finished:
        start = time.perf_counter()
        with subprocess.Popen(
            self._command(*arguments), stdin=stdin, stdout=subprocess.PIPE, text=True
        ) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        require(status == 0, f"{arguments[0]} failed")
        return Finished(time.perf_counter() - start, usage.ru_maxrss * 1024, output)

    def within_budget(self, name: str, *more: object, stdin: IO[bytes] | None = None) -> Finished:
        done = self.run(name, self.store, *more, "--memory", self._budget, stdin=stdin)
        require(done.peak_bytes <= 1.1 * self._budget, f"{name} took {done}")
        return done

    def rate_in_memory(self, scale: int) -> float:
        text = self._scratch / "small.tsv"
        self.run("generate", text, "--scale", scale)
        os.sync()
        runs = [self.run("import", self._scratch / f"small-{i}.db", text) for i in range(3)]
        rate = (EDGE_FACTOR << scale) / statistics.median(run.seconds for run in runs)
        print(f"scale {scale}, from a file, with no budget: {rate / 1e6:.1f} M edges/s")
        return rate

    def import_from_pipe(self, scale: int, rate_in_memory: float) -> None:
        command = self._command("generate", "-", "--scale", scale)
        with subprocess.Popen(command, stdout=subprocess.PIPE) as generator:
            done = self.within_budget("import", "-", stdin=generator.stdout)
            _, status, usage = os.wait4(generator.pid, 0)
        require(status == 0, "generate failed")
        info = json.loads(self.run("info", self.store, "--json").output)
        edges = EDGE_FACTOR << scale
        require(info["edges"] == edges, f"{info['edges']} edges, not {edges}")
        # The generator runs on the import's cores.
        share = (usage.ru_utime + usage.ru_stime) / self._threads
        rate = edges / (done.seconds - share)
        print(
            f"scale {scale}, {info['vertices']:,} vertices and {edges:,} edges: {done}\n"
            f"  less the generator's {share:.1f} s: {rate / 1e6:.1f} M edges/s,"
            f" {rate / rate_in_memory:.2f} of that rate; {info['bytes'] / edges:.2f} bytes an edge"
        )

    def query(self) -> None:
        print(f"verify: {self.within_budget('verify')}")
        ranks = self.within_budget("pagerank", "--device", "cpu", "--json")
        result = json.loads(ranks.output)
        require(result["converged"], "PageRank did not converge")
        print(f"PageRank: {ranks}; {result['iterations']} iterations")

        seeds = self._scratch / "seeds.txt"
        self._write_seeds(seeds)
        epoch = self.within_budget(
            "sample", "--seeds-file", seeds, "--fanout", "20,15,10", "--device", "cpu", "--stats"
        )
        stats = json.loads(epoch.output)
        print(
            f"an epoch of {stats['batches']} batches: {epoch}; {stats['sampled_edges']:,} edges,"
            f" {stats['bytes_read'] / 1e9:.1f} GB read"
        )

    def _write_seeds(self, file: Path) -> None:
        """The generator permutes the ids, so the sources that come first are a fair sample."""
        seeds: dict[str, None] = {}
        command = self._command("export", self.store, "-", "--memory", self._budget)
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as edges:
            for line in edges.stdout or []:
                seeds[line.split("\t")[0]] = None
                if len(seeds) == SEEDS:
                    break
            edges.kill()
        file.write_text("\n".join(seeds))


def parse_arguments() -> Settings:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--scale", type=int, default=26, help="2^SCALE ids and 16 edges an id (26)")
    add("--memory", type=int, default=2048, help="the budget, in MiB (2048)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="(all cores)")
    add("--build", type=absolute, default="build", help="the folder with bin/edgeloam (build)")
    return parser.parse_args(namespace=Settings())


def benchmark(settings: Settings) -> bool:
    graph = LargeGraph(settings)
    graph.import_from_pipe(settings.scale, graph.rate_in_memory(settings.scale - 4))
    graph.query()
    return True  # A step that fails raises.


if __name__ == "__main__":
    drive(benchmark, parse_arguments())
