"""A loader that is given PyG's own `Data` samples a copy of it, in a temporary store."""

import copy
import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

import torch

from .._database import create
from .._errors import UnsupportedError
from .._pyg_data import is_column
from ._data import StoredData

# By the key of a store of PyG's: its attributes that are of the whole graph.
Constants = dict[Any, dict[str, Any]]


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def store_for_now(
    data: Any, weight_attr: str | None, time_attr: str | None
) -> tuple[StoredData, Constants]:
    """The files last as long as the snapshot does."""
    data, constants = copy.copy(data), Constants()
    for store in data.stores:
        for name in [name for name in store if name not in ("edge_index", "num_nodes")]:
            if is_column(store, name) and getattr(store[name], "requires_grad", False):
                raise UnsupportedError(
                    f"a store has no gradients, so keep {name!r} in the model, indexed by n_id"
                )
            if is_column(store, name):
                continue
            is_of_rows = store.is_node_attr(name) or store.is_edge_attr(name)
            if is_of_rows and name != "edge_label_index":
                raise UnsupportedError(
                    f"the attribute {name!r} is no dense tensor with a row for each vertex or edge"
                )
            constants.setdefault(store._key, {})[name] = store[name]
            del store[name]
    folder = tempfile.mkdtemp(prefix="edgeloam-")
    try:
        snapshot = create(
            Path(folder) / "store", data, weight=weight_attr, time=time_attr
        ).snapshot()
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(snapshot, _remove, folder, os.getpid())
    values = (value for store in data.stores for value in store.values())
    devices = [value.device for value in values if torch.is_tensor(value) and value.is_cuda]
    return StoredData(snapshot, devices[0] if devices else "cpu"), constants
