"""Where a store is and how it was opened, which is all that another process needs of it."""

import abc
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._calls import notify
from ._options import ConnectOptions, fill, open_options, require_known


class Origin(abc.ABC):
    def __init__(self, place: Path | str, options: Mapping[str, Any]) -> None:
        self.place = place
        self.options = dict(options)
        self._monitor = _native.Monitor()

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self), (self.place, self.options))

    @abc.abstractmethod
    def _open(self, write: bool, identity: str) -> _native.Database: ...

    def open(self, write: bool, identity: str = "") -> _native.Database:
        database = self._open(write, identity)
        self.notify()
        return database

    def notify(self) -> None:
        """Passes on what the store's own threads have had to say."""
        for notice in self._monitor.take_notices():
            notify(notice)


class Folder(Origin):
    def _open(self, write: bool, identity: str) -> _native.Database:
        options = open_options(self.options, write, self._monitor)
        options.identity = identity
        return _native.Database.open(self.place, options)


class Servers(Origin):
    def _open(self, write: bool, identity: str) -> _native.Database:
        given = require_known(self.options, ConnectOptions)
        options = fill(_native.ConnectOptions(self._monitor), given)
        options.identity = identity
        return _native.Database.connect(str(self.place), options)
