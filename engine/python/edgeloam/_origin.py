from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._calls import notify
from ._handle import Handle
from ._options import open_options


class Origin:
    """Where a store is and how it was opened, which is all that another process needs of it."""

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        self.path = path
        self.options = dict(options)
        self._monitor = Handle(_native.Monitor())

    def __reduce__(self) -> tuple[Any, ...]:
        return (Origin, (self.path, self.options))

    def native_options(self, write: bool = False) -> _native.OpenOptions:
        if self._monitor.is_inherited:
            self._monitor = Handle(_native.Monitor())
        return open_options(self.options, write, self._monitor.native)

    def open(self, write: bool) -> _native.Database:
        database = _native.Database.open(self.path, self.native_options(write))
        self.notify()
        return database

    def notify(self) -> None:
        """Passes on what the store's own threads have had to say."""
        if not self._monitor.is_inherited:
            for notice in self._monitor.native.take_notices():
                notify(notice)
