"""Where a store is and how it was opened, which is all that another process needs of it."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._calls import notify
from ._errors import UnsupportedError
from ._options import ConnectOptions, OpenOptions, fill, require_known, take_resources
from ._ranks import ranks


class Origin:
    """The place is a folder, or as text the addresses of servers."""

    def __init__(
        self, place: Path | str, options: Mapping[str, Any], is_sharded: bool = False
    ) -> None:
        self.place = place
        self.is_sharded = is_sharded
        self.is_remote = isinstance(place, str)
        self.options = dict(options)
        if not self.is_remote and not options.get("runtime_id"):
            # So that a scratch store can share its budget.
            self.options["runtime_id"] = -1 - secrets.randbits(31)
        self._monitor = _native.Monitor()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.is_sharded:
            raise UnsupportedError(
                "shards belong to the rank that opened them, and cannot go to another process"
            )
        return (type(self), (self.place, self.options))

    def open_options(self, write: bool, identity: str = "") -> _native.OpenOptions:
        given = require_known(self.options, OpenOptions)
        given |= {"resources": take_resources(given), "access": "write" if write else "read"}
        return fill(_native.OpenOptions(), given | {"identity": identity}, self._monitor)

    def open(self, write: bool, identity: str = "") -> _native.Database:
        if self.is_remote:
            given = require_known(self.options, ConnectOptions) | {"identity": identity}
            options = fill(_native.ConnectOptions(), given, self._monitor)
            database = _native.Database.connect(str(self.place), options)
        elif self.is_sharded:
            database = _native.Database.open_shards(ranks(), self.place, self.open_options(write))
        else:
            database = _native.Database.open(self.place, self.open_options(write, identity))
        self.notify()
        return database

    def notify(self) -> None:
        """Passes on what the store's own threads have had to say."""
        for notice in self._monitor.take_notices():
            notify(notice)
