"""Sampling through `edgeloam serve` on loopback, whose clients share its cores."""

import re
import secrets
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from contest import Contest, Measurement
from graph import Graph
from jobs.sample import FANOUTS, Epoch
from programs import Programs
from reference import require

CLIENTS = 64


def serve(graph: Graph, programs: Programs, *flags: object) -> tuple[str, int]:
    """The address and the process of a server, which ends with the job."""
    threads = f"--threads={programs.settings.threads}"
    server = programs.ours().start(
        "serve", graph.store, "--listen=127.0.0.1:0", "--read-only", threads, *flags
    )
    programs.enter_context(server)
    programs.callback(server.terminate)
    assert server.stdout
    line = server.stdout.readline()
    require(line.startswith("Listening on "), "the server did not start")
    return line.split()[-1], server.pid


def resident_mib(process: int) -> float:
    """Without the mapped store, which only fills."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) / 1024


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    settings = programs.settings
    cert, key, token = (settings.scratch / name for name in ("cert.pem", "key.pem", "token"))
    token.write_text(secrets.token_hex(16))
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    plain, _ = serve(graph, programs)
    secure, _ = serve(graph, programs, "--tls-cert", cert, "--tls-key", key, "--token-file", token)

    embedded = programs.our_worker("sample", store=graph.store)
    remote = programs.our_worker("sample", address=plain)
    with_tls = programs.our_worker("sample", address=secure, tls_ca=cert, token_file=token)
    cases = [*((remote, fanouts, "") for fanouts in FANOUTS), (with_tls, FANOUTS[0], ", with TLS")]
    for worker, fanouts, how in cases:
        epoch = Epoch(graph, settings.batches, fanouts)
        peers = {"the same, embedded": epoch.by(embedded)}
        yield Contest(f"service: {epoch}{how}", epoch.by(worker), peers)


def run_clients(graph: Graph, programs: Programs) -> Iterator[Contest]:
    address, server = serve(graph, programs)
    worker = programs.our_worker("clients", address=address, store=graph.store)

    def crowd(run: int) -> Measurement:
        seconds = programs.settings.seconds / (1 if run else 12)
        sizes = []
        with ThreadPoolExecutor() as pool:
            asked = pool.submit(worker.ask, clients=CLIENTS, seconds=seconds)
            while not asked.done():
                time.sleep(seconds / 200)
                sizes.append(resident_mib(server))
        reply = asked.result()
        require(reply["errors"] == 0, f"{reply['errors']} errors")
        figures = {
            "epochs": reply["rounds"],
            "server's MiB, first quarter": statistics.median(sizes[: len(sizes) // 4 + 1]),
            "last": statistics.median(sizes[-len(sizes) // 4 :]),
            "most": max(sizes),
        }
        return Measurement(reply["seconds"], reply["edges"], figures)

    title = f"clients: {CLIENTS} at once for {programs.settings.seconds} s, with no error"
    yield Contest(title, crowd, peers={}, runs=1)
