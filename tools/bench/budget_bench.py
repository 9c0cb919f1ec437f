#!/usr/bin/env python3
"""Calls that share one budget: a server's peak memory, point queries, and how soon Ctrl-C acts."""

import argparse
import re
import signal
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import edgeloam

EPOCHS = 8


def epoch(graph: edgeloam.Snapshot, batches: int, number: int) -> int:
    """Returns a digest of the batches."""
    seeds = np.random.default_rng(number).integers(graph.vertex_count(), size=1024 * batches)
    digest = 0
    for batch in graph.sample_epoch(seeds, [15, 10, 5], columns=["x"], batch_size=1024):
        digest = zlib.crc32(batch.column("x")[::64].tobytes(), digest)
    return digest


def peak_mib(server: "subprocess.Popen[str]") -> int:
    return (
        int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]) >> 10
    )


def point_queries(graph: edgeloam.Snapshot, batches: int, pool: Executor) -> str:
    random = np.random.default_rng(0)
    seconds: list[float] = []
    with pool:
        running = pool.submit(epoch, graph, batches, 0)
        while not (seconds and running.done()):
            time.sleep(0.001)
            vertex, start = int(random.integers(graph.vertex_count())), time.perf_counter()
            graph.neighbors(vertex)
            seconds.append(time.perf_counter() - start)
        running.result()
    median, p99 = 1000 * np.percentile(seconds, [50, 99])
    return f"median {median:.2f} ms, p99 {p99:.2f} ms, of {len(seconds)}"


def seconds_to_cancel(call: Callable[[], object], delay: float) -> float:
    """NaN if it ends before the signal."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, delay)
    due = time.perf_counter() + delay
    try:
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        return time.perf_counter() - due
    return np.nan


def cancellations(where: str, graph: edgeloam.Snapshot, **more: Callable[[], object]) -> None:
    vertices = graph.vertices()
    calls: dict[str, Callable[[], object]] = {
        "epoch": partial(epoch, graph, len(vertices) // 1024 + 1, 0),
        "walk": partial(graph.walk, vertices[:50_000], 80, p=0.25, q=4),
        "pagerank": partial(graph.pagerank, iterations=10**6, progress=False),
    }
    for name, call in (calls | more).items():
        seconds = [seconds_to_cancel(call, delay) for delay in (0.03, 0.1, 0.2, 0.4, 0.7, 1.1)]
        print(f"Ctrl-C in {name}, {where}: at most {np.fmax.reduce(seconds):.3f} s", flush=True)


def main(args: argparse.Namespace, work: Path) -> None:
    program, store, edges = args.build / "bin/edgeloam", work / "store", work / "edges.txt"
    subprocess.run([program, "generate", edges, f"--scale={args.scale}"], check=True)
    edgeloam.create(store, edges, undirected=True, progress=False).close()
    with edgeloam.open(store, write=True) as database:
        count = database.snapshot().vertex_count()
        database.import_column("x", np.random.default_rng(0).random((count, 100), np.float32))
    local = edgeloam.open(store).snapshot()
    small = edgeloam.open(store, memory=args.memory).snapshot()

    for flags in ([f"--memory={args.memory}"], []):
        command = [program, "serve", store, "--listen=127.0.0.1:0", "--read-only", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                remote = edgeloam.connect(server.stdout.readline().split()[-1]).snapshot()
                where, idle, start = f"served {flags}", peak_mib(server), time.perf_counter()
                with ThreadPoolExecutor(EPOCHS) as pool:
                    digests = list(pool.map(partial(epoch, remote, args.batches), range(EPOCHS)))
                seconds, peak = time.perf_counter() - start, peak_mib(server)
                print(f"{EPOCHS} epochs, {where}: {seconds:.1f} s, {peak} MiB, {idle} of them idle")
                if digests != [epoch(local, args.batches, number) for number in range(EPOCHS)]:
                    raise SystemExit("the batches differ")
                batches = args.batches * (2 if flags else 40)
                latency = point_queries(remote, batches, ProcessPoolExecutor(1))
                print(f"Point queries, {where}: {latency}", flush=True)
                cancellations(where, remote)
            finally:
                server.terminate()
    print("Point queries, embedded:", point_queries(local, 40 * args.batches, ThreadPoolExecutor()))
    print(f"In {args.memory}:", point_queries(small, args.batches, ThreadPoolExecutor()))
    cancellations(f"embedded in {args.memory}", small)
    cancellations(
        "embedded",
        local,
        one_batch=partial(local.sample, local.vertices(), [50, 50]),
        create=lambda: edgeloam.create(work / str(time.time()), edges, progress=False),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=20, help="of the Kronecker graph (20)")
    parser.add_argument("--batches", type=int, default=12, help="in each epoch (12)")
    parser.add_argument("--memory", default="256MiB", help="the small budget (256MiB)")
    parser.add_argument("--build", type=Path, default=Path("build"), help="has bin/ (build)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.build) as folder:
        main(arguments, Path(folder))
