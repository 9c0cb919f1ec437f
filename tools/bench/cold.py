"""Runs from a cold page cache, and what the drive could do at best."""

import contextlib
import math
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from programs import ContenderError, Worker


def make_cold(files: Iterable[Path]) -> None:
    """Pages that a process has mapped stay in the cache."""
    os.sync()
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@dataclass(frozen=True)
class Drive:
    """Its bytes a second, in sequence; NaN where direct access is refused."""

    reads: float = math.nan
    writes: float = math.nan

    @classmethod
    def measure(cls, direct: Worker, files: list[Path], write_in: Path | None = None) -> "Drive":
        with contextlib.suppress(ContenderError):
            read = direct.ask(files=files)
            if write_in is None:
                return cls(read["bytes"] / read["seconds"])
            written = direct.ask(write_in=write_in, bytes=min(read["bytes"], 2 << 30))
            return cls(read["bytes"] / read["seconds"], written["bytes"] / written["seconds"])
        return cls()

    def seconds_for(self, read: float, written: float) -> float:
        return read / self.reads + written / self.writes


def _cached_bytes() -> int:
    lines = Path("/proc/meminfo").read_text().splitlines()
    return next(int(line.split()[1]) << 10 for line in lines if line.startswith("Cached:"))


class CacheWatch(contextlib.AbstractContextManager["CacheWatch"]):
    """The most that the machine's page cache grows by while the block runs."""

    def __enter__(self) -> "CacheWatch":
        self.growth = 0
        self._before = _cached_bytes()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def __exit__(self, *error: Any) -> None:
        self._ended.set()
        self._thread.join()

    def _watch(self) -> None:
        for ended in iter(lambda: self._ended.wait(0.05), None):
            self.growth = max(self.growth, _cached_bytes() - self._before)
            if ended:
                return
