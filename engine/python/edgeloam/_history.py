"""A store's past: the states that it keeps, and the changes between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Id, Integers
from ._errors import InvalidArgumentError
from ._options import fill, require_known
from ._schema import Column, numpy_dtype


class AsOf(TypedDict, total=False):
    """Names an earlier state of the graph, in one of three ways."""

    tag: str | None
    commit: int | None
    """The graph just after the commit with that number."""
    time: datetime | date | str | float | None
    """Seconds since 1970, or a time. Text with no offset is in UTC; a naive `datetime` is local."""


def native_as_of(options: AsOf) -> _native.AsOf:
    given = require_known(options, AsOf)
    if isinstance(time := given.get("time"), datetime):
        given["time"] = time.astimezone(timezone.utc).isoformat()
    elif "time" in given:
        given["time"] = str(time)
    for name in (name for name, value in given.items() if value == ""):
        raise InvalidArgumentError(f"the {name} is empty")
    return fill(_native.AsOf(), given)


class Commit(int):
    """A commit's number."""

    edge_ids: Integers
    """Of each edge that it added or upserted, in order. -1 in a type with no ids, and empty
    where no type has them."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Change:
    """One effect of a commit. What does not apply to its kind is None."""

    kind: str
    """One of add-vertex, remove-vertex, add-edge, remove-edges (every copy), remove-edge (the
    copies with this time and id), set-row and other."""
    type: str
    id: Id | None
    """Of the vertex, or of the row's vertex."""
    source: Id | None
    target: Id | None
    edge_id: int | None
    weight: float | None
    time: int | None
    column: str | None
    values: NDArray[Any] | None
    """The row, in one dimension."""
    word: str | None
    """What the code in `values` stands for. A row that was set to null has neither."""
    description: str | None
    """Of a change of the schema, an imported column or a restore."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ChangeBatch:
    """Changes of one commit, in order."""

    commit: int
    time: float
    """Of the commit, in seconds since 1970."""
    changes: list[Change]
    ends_commit: bool
    """A large commit comes in several batches."""
    time_digits: int
    """The schema's at that commit, which the changes' times have."""


def _change(native: _native.Change) -> Change:
    kind = native.kind
    has_ends = "edge" in kind
    has_id = not has_ends and kind != "other" and native.edge_id is None
    values = None
    if kind == "set-row" and not native.is_null:
        values = np.frombuffer(native.values, numpy_dtype(Column(name="", dtype=native.value_type)))
    return Change(
        kind=kind,
        type=native.type,
        id=native.source if has_id else None,
        source=native.source if has_ends else None,
        target=native.target if has_ends else None,
        edge_id=native.edge_id,
        weight=native.weight,
        time=native.time,
        column=native.column or None,
        values=values,
        word=native.word,
        description=native.description or None,
    )


class ChangeFeed:
    """A store's commits in order. A loop over it ends at the latest, and the next loop goes on.

    Like a snapshot, it holds the files that it has yet to read. It is for one thread at a time.
    """

    def __init__(self, native: _native.ChangeFeed) -> None:
        self._native = native

    def next(self, wait: float = 0) -> ChangeBatch | None:
        """None if no further commit comes within that many seconds."""
        batch = self._native.next(wait)
        if batch is None:
            return None
        return ChangeBatch(
            commit=batch.commit,
            time=batch.time,
            changes=[_change(one) for one in batch.changes],
            ends_commit=batch.ends_commit,
            time_digits=batch.time_digits,
        )

    def __iter__(self) -> Iterator[ChangeBatch]:
        return iter(self.next, None)
