"""Stores that last only as long as they are used."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

from .._database import create
from .._snapshot import Snapshot


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def scratch_snapshot(source: Any, **options: Any) -> Snapshot:
    """As `create` makes it. The files go when the snapshot does."""
    folder = tempfile.mkdtemp(prefix="edgeloam-")
    try:
        snapshot = create(Path(folder) / "store", source, **options).snapshot()
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(snapshot, _remove, folder, os.getpid())
    return snapshot
