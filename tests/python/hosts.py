"""Ranks as processes, on this host or on hosts that are namespaces of the test's own."""

import contextlib
import ctypes
import multiprocessing
import os
import subprocess
import sys
from datetime import timedelta

import pytest

# Each rank is a fork of one process that has loaded PyTorch.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["edgeloam.pyg"])
_NEW_MOUNTS, _NEW_NETWORK = 0x20000, 0x40000000


def _enter_host(namespace, folder, rank):
    """`folder` then shows only what was in its subfolder for this rank."""
    system = ctypes.CDLL(None, use_errno=True)
    with open(f"/var/run/netns/{namespace}") as file:
        if system.setns(file.fileno(), _NEW_NETWORK) or system.unshare(_NEW_MOUNTS):
            raise OSError(ctypes.get_errno(), "a namespace cannot be entered")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "--bind", folder / str(rank), folder], check=True)


def _run_rank(work, arguments, rank, count, options, results):
    import torch
    import torch.distributed as dist

    torch.set_num_threads(1)
    hosts, backend = options.get("hosts"), options.get("backend", "gloo")
    os.environ["GLOO_SOCKET_IFNAME"] = "link0" if hosts else "lo"
    if hosts:
        _enter_host(hosts.names[rank], hosts.folder, rank)
    dist.init_process_group(
        backend,
        f"tcp://{hosts.FIRST_ADDRESS}:29500" if hosts else f"file://{options['meeting']}",
        timedelta(seconds=options.get("timeout", 60)),
        count,
        rank,
    )
    try:
        results.send(work(rank, *arguments))
    except Exception as error:
        results.send(error)
        sys.exit(1)


def start_ranks(count, work, *arguments, **options):
    """Each runs work(rank, *arguments). Returns a function that waits for their outcomes.

    One that was killed gives None.
    """
    # CUDA does not outlast a fork.
    context = multiprocessing.get_context("spawn") if options.get("uses_gpu") else _PROCESSES
    pipes = [context.Pipe(duplex=False) for _ in range(count)]
    processes = [
        context.Process(
            target=_run_rank, args=(work, arguments, rank, count, options, pipes[rank][1])
        )
        for rank in range(count)
    ]
    for process, (_, writer) in zip(processes, pipes, strict=True):
        process.start()
        writer.close()

    def results():
        found = [None] * count
        try:
            for rank, (reader, _) in enumerate(pipes):
                assert reader.poll(120), f"rank {rank} hangs"
                with contextlib.suppress(EOFError):
                    found[rank] = reader.recv()
            for process in processes:
                process.join(120)
                assert process.exitcode in (0, 1, -9), "a rank hangs or crashes as it ends"
        finally:
            for process in processes:
                process.kill()
        return found

    return results


def _ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True, text=True)


class Hosts:
    """Network namespaces on a switch that is one more. Host k sees only `folder`/k, as `folder`."""

    FIRST_ADDRESS = "10.77.0.1"

    def __init__(self, count, folder):
        self.folder = folder
        self.switch, *self.names = (f"edgeloam-{os.getpid()}-{n}" for n in range(count + 1))

    def __enter__(self):
        try:
            self._make()
        except (OSError, subprocess.CalledProcessError) as error:
            self.__exit__()
            pytest.skip(f"namespaces cannot be made here: {getattr(error, 'stderr', error)}")
        return self

    def _make(self):
        subprocess.run(["unshare", "--mount", "true"], check=True, capture_output=True, text=True)
        _ip("netns", "add", self.switch)
        _ip("-n", self.switch, "link", "add", "switch", "up", "type", "bridge")
        for number, name in enumerate(self.names):
            _ip("netns", "add", name)
            port = ("peer", f"port{number}", "netns", self.switch)
            _ip("-n", name, "link", "add", "link0", "up", "type", "veth", *port)
            _ip("-n", name, "address", "add", f"10.77.0.{number + 1}/24", "dev", "link0")
            _ip("-n", name, "link", "set", "lo", "up")
            _ip("-n", self.switch, "link", "set", f"port{number}", "master", "switch", "up")

    def __exit__(self, *_):
        for name in (self.switch, *self.names):
            with contextlib.suppress(OSError, subprocess.CalledProcessError):
                _ip("netns", "delete", name)

    def set_link(self, host, state):
        """Its packets vanish while it is "down"."""
        _ip("-n", self.switch, "link", "set", f"port{host}", state)
