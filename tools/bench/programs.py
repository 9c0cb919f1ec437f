"""Finds and starts the programs that take part: commands, and workers that outlive a run.

A worker gets its settings as one JSON argument, loads its graph, and then answers each line of JSON
on standard input with one on standard output. An array in a request travels as the path of a raw
file. A worker times the work itself, and afterwards leaves its answer as raw arrays in the folder
that the request names.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

# Each peer's name on the command line, and the module that shows it to be installed.
PYTHON_PEERS = {
    "dgl": "dgl",
    "pyg": "pyg_lib",
    "torch": "torch",
    "numpy": "numpy",
    "edgeloam": "torch_geometric",  # for our own loader
    "networkit": "networkit",
    "duckdb": "duckdb",
    "pandas": "pandas",  # for our own import
    "kuzu": "kuzu",
    "sqlite": "sqlite3",
    "ladybug": "ladybug",
}


class ContenderError(Exception):
    """A contender has no figure to show."""

    verdict = "FAILED"


class NotInstalledError(ContenderError):
    verdict = "skipped"


class WrongAnswerError(ContenderError):
    verdict = "WRONG ANSWER"


class Settings(argparse.Namespace):
    """A driver's arguments, which its parser fills in. These are the ones that jobs read."""

    threads: int
    runs: int
    build: Path
    work: Path | None = None  # Where the scratch folder is made, if not in the build.
    scratch: Path  # Deleted when the benchmark ends.
    batches: int
    memory: int  # In MiB.
    shares: list[float]
    stored_as: str | None
    seconds: int
    gap: Path | None
    python: str
    graph: Path | None
    scale: int
    uniform: bool
    mesh: bool = False
    symmetric: bool
    ranks: int
    shrink: int
    timed_shrink: int


def absolute(text: str) -> Path:
    return Path(text).absolute()


def drive(benchmark: Callable[[Settings], bool], settings: Settings) -> None:
    """Gives it a scratch folder of its own. Unless it passes, the program ends with status 1."""
    try:
        if settings.work:
            settings.work.mkdir(parents=True, exist_ok=True)
        work = settings.work or settings.build
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=work) as scratch:
            settings.scratch = Path(scratch)
            if not benchmark(settings):
                sys.exit(1)
    except (ContenderError, OSError, ValueError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")


@dataclass(frozen=True)
class Program:
    command: list[str]
    environment: dict[str, str]
    missing: str | None = None  # Why it cannot run. It is raised on use, inside a contest.

    def require_installed(self) -> None:
        if self.missing:
            raise NotInstalledError(self.missing)

    def start(self, *arguments: object) -> subprocess.Popen[str]:
        self.require_installed()
        return subprocess.Popen(
            [*self.command, *map(str, arguments)],
            env=os.environ | self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments: object) -> str:
        """Runs it to its end, and returns its standard output."""
        with self.start(*arguments) as process:
            output, _ = process.communicate()
        if process.returncode != 0:
            raise ContenderError(f"{self.command[0]} ended with status {process.returncode}")
        return output


class Worker:
    """Starts at its first request, so that workers load their graphs one at a time."""

    def __init__(self, program: Program, config: dict[str, object], answer: Path) -> None:
        self.answer = answer
        self._program = program
        self._config = config
        self._process: subprocess.Popen[str] | None = None

    def ask(self, **request: object) -> dict[str, Any]:
        if self._process is None:
            self._process = self._program.start(json.dumps(self._config, default=str))
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        # An earlier answer must not pass for this one.
        shutil.rmtree(self.answer, ignore_errors=True)
        self.answer.mkdir()
        for name, value in request.items():
            if isinstance(value, np.ndarray):
                request[name] = file = self.answer.with_name(f"{name}.{value.dtype}")
                value.tofile(file)
        with contextlib.suppress(BrokenPipeError):
            line = json.dumps(request | {"answer": self.answer}, default=str)
            print(line, file=requests, flush=True)
        for line in replies:
            if line.startswith("{"):
                return dict(json.loads(line))
            sys.stderr.write(line)  # Some peers chat on standard output.
        raise ContenderError(f"the worker ended with status {self._process.wait()}")

    def close(self) -> None:
        if self._process:
            self._process.communicate()  # The end of its input ends it.
            self._process = None


class Programs(contextlib.ExitStack):
    """The programs of one job. Leaving the `with` block ends its workers."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings

    def ours(self, name: str = "edgeloam") -> Program:
        """A program of our build, with no tuning that a user would not have."""
        # A build folder that was copied to another machine has lost its run path.
        environment = _search_path("LD_LIBRARY_PATH", self.settings.build / "lib")
        return _binary(self.settings.build / "bin" / name, environment)

    def our_worker(self, name: str, **config: object) -> Worker:
        return self.worker(self.ours(f"edgeloam-bench-{name}"), **config)

    def peer_worker(self, name: str, **config: object) -> Worker:
        """A worker of our build that drives a peer's library."""
        program = self.ours(f"edgeloam-bench-{name}")
        program.environment.update(self._peer_environment())
        return self.worker(program, **config)

    def gap(self, name: str) -> Program:
        if self.settings.gap is None:
            return Program([name], {}, missing="--gap is not set")
        return _binary(self.settings.gap / name, self._peer_environment())

    def python_peer(
        self, peer: str, module: str, threads: int | None = None, tuned: bool = True
    ) -> Program:
        python = getattr(self.settings, f"{peer}_python") or self.settings.python
        package = PYTHON_PEERS[peer]
        probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{package}'))"
        found = shutil.which(python) and subprocess.call([python, "-c", probe]) == 0
        paths = _search_path("PYTHONPATH", Path(__file__).parent, self.settings.build / "python")
        return Program(
            [python, "-m", f"workers.{module}"],
            (self._peer_environment(threads) if tuned else {}) | paths,
            missing=None if found else f"{python} has no {package}; see --{peer}-python",
        )

    def worker(self, program: Program, **config: object) -> Worker:
        config = {"threads": self.settings.threads} | config
        worker = Worker(program, config, self.settings.scratch / "answer")
        self.callback(worker.close)
        return worker

    def _peer_environment(self, threads: int | None = None) -> dict[str, str]:
        return {
            "OMP_NUM_THREADS": str(threads or self.settings.threads),
            # Huge pages, and a heap that keeps its pages from one batch to the next.
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"
            f":glibc.malloc.mmap_threshold={32 << 20}:glibc.malloc.trim_threshold={1 << 30}",
        }


def _search_path(variable: str, *first: Path) -> dict[str, str]:
    folders = [*(str(folder.absolute()) for folder in first), os.environ.get(variable)]
    return {variable: os.pathsep.join(filter(None, folders))}


def _binary(path: Path, environment: dict[str, str]) -> Program:
    return Program([str(path)], environment, None if path.is_file() else f"there is no {path}")
