"""Where a store is and how it was opened, which is all that another process needs of it."""

import abc
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._calls import notify
from ._handle import Handle
from ._options import ConnectOptions, fill, open_options, require_known


class Origin(abc.ABC):
    def __init__(self, place: Path | str, options: Mapping[str, Any]) -> None:
        self.place = place
        self.options = dict(options)
        self._monitor_handle = Handle(_native.Monitor())

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self), (self.place, self.options))

    @abc.abstractmethod
    def native_options(self) -> _native.OpenOptions:
        """For a snapshot that a forked child takes over."""

    @abc.abstractmethod
    def _open(self, write: bool) -> _native.Database: ...

    def open(self, write: bool) -> _native.Database:
        database = self._open(write)
        self.notify()
        return database

    def notify(self) -> None:
        """Passes on what the store's own threads have had to say."""
        if not self._monitor_handle.is_inherited:
            for notice in self._monitor.take_notices():
                notify(notice)

    @property
    def _monitor(self) -> _native.Monitor:
        if self._monitor_handle.is_inherited:
            self._monitor_handle = Handle(_native.Monitor())
        return self._monitor_handle.native


class Folder(Origin):
    def native_options(self) -> _native.OpenOptions:
        return open_options(self.options, False, self._monitor)

    def _open(self, write: bool) -> _native.Database:
        return _native.Database.open(self.place, open_options(self.options, write, self._monitor))


class Servers(Origin):
    def native_options(self) -> _native.OpenOptions:
        return open_options({}, False, self._monitor)

    def _open(self, write: bool) -> _native.Database:
        given = require_known(self.options, ConnectOptions)
        return _native.Database.connect(
            str(self.place), fill(_native.ConnectOptions(self._monitor), given)
        )
