import itertools
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import edgeloam

ROOT = Path(__file__).parents[2]


@pytest.fixture
def new_path(tmp_path):
    numbers = itertools.count()
    return lambda: tmp_path / f"store-{next(numbers)}"


@pytest.fixture
def create(new_path):
    return lambda *edges, **options: edgeloam.create(new_path(), *edges, **options)


@pytest.fixture
def serve():
    """Starts `edgeloam serve` on loopback, until the test ends."""
    processes = []

    def start(path, *flags):
        listen = [] if "--listen" in flags else ["--listen", "127.0.0.1:0"]
        command = [sys.executable, "-m", "edgeloam", "serve", path, *listen, *flags]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        processes.append(process)
        line = process.stdout.readline()
        assert line.startswith("Listening on "), process.stderr.read()
        return SimpleNamespace(process=process, address=line.split()[-1])

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("EDGELOAM_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"there is no {folder}")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "tools" / "examples"
