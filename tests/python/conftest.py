import itertools
import os
import signal
from pathlib import Path

import pytest

import edgeloam
from serving import servers

ROOT = Path(__file__).parents[2]

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.


@pytest.fixture
def new_path(tmp_path):
    numbers = itertools.count()
    return lambda: tmp_path / f"store-{next(numbers)}"


@pytest.fixture
def create(new_path):
    return lambda *edges, **options: edgeloam.create(new_path(), *edges, **options)


@pytest.fixture
def serve():
    with servers() as start:
        yield start


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("EDGELOAM_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"there is no {folder}")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "tools" / "examples"
