"""Finds and starts the programs that take part: commands, and workers that outlive a run.

A worker gets its settings as one JSON argument, loads its graph, and then answers each line of JSON
on standard input with one on standard output. It times the work itself, and afterwards leaves its
answer as raw arrays in the folder that the request names.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Each peer's name on the command line, and the module that shows it to be installed.
PYTHON_PEERS = {
    "dgl": "dgl",
    "pyg": "pyg_lib",
    "torch": "torch",
    "edgeloam": "torch_geometric",  # for our own loader
    "networkit": "networkit",
    "duckdb": "duckdb",
    "kuzu": "kuzu",
}


class ContenderError(Exception):
    """A contender has no figure to show."""

    verdict = "FAILED"


class NotInstalledError(ContenderError):
    verdict = "skipped"


class WrongAnswerError(ContenderError):
    verdict = "WRONG ANSWER"


@dataclass(frozen=True)
class Settings:
    threads: int
    runs: int
    build: Path
    scratch: Path  # Deleted when the benchmark ends.
    batches: int = 0
    memory_bytes: int = 0
    crowd_seconds: int = 0
    gap: Path | None = None
    pythons: dict[str, str] = field(default_factory=dict)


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
        libraries = [str(self.settings.build / "lib"), os.environ.get("LD_LIBRARY_PATH")]
        environment = {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries))}
        return _binary(self.settings.build / "bin" / name, environment)

    def built_peer(self, name: str) -> Program:
        """A worker of our build that drives a peer's library."""
        program = self.ours(name)
        return _binary(Path(program.command[0]), program.environment | self._peer_environment())

    def gap(self, name: str) -> Program:
        if self.settings.gap is None:
            return Program([name], {}, missing="--gap is not set")
        return _binary(self.settings.gap / name, self._peer_environment())

    def python_peer(
        self, peer: str, module: str, threads: int | None = None, tuned: bool = True
    ) -> Program:
        python, package = self.settings.pythons[peer], PYTHON_PEERS[peer]
        probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{package}'))"
        found = shutil.which(python) and subprocess.call([python, "-c", probe]) == 0
        paths = [
            str(Path(__file__).absolute().parent),
            str(self.settings.build / "python"),
            os.environ.get("PYTHONPATH"),
        ]
        return Program(
            [python, "-m", f"workers.{module}"],
            (self._peer_environment(threads) if tuned else {})
            | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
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


def _binary(path: Path, environment: dict[str, str]) -> Program:
    return Program([str(path)], environment, None if path.is_file() else f"there is no {path}")
