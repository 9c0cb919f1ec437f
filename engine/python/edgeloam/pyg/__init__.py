"""Loaders for PyTorch Geometric, which need neither pyg-lib nor torch-sparse."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from .._database import create
from ._back_end import FeatureStore, GraphStore
from ._data import StoredData, load
from ._inference import infer
from ._loaders import LinkNeighborLoader, NeighborLoader
from ._node2vec import Node2Vec
from ._sampler import NeighborSampler

if TYPE_CHECKING:
    from ._frames import with_frames
    from ._lightning import LightningLinkData, LightningNodeData

__all__ = [
    "FeatureStore",
    "GraphStore",
    "LightningLinkData",
    "LightningNodeData",
    "LinkNeighborLoader",
    "NeighborLoader",
    "NeighborSampler",
    "Node2Vec",
    "StoredData",
    "create",
    "infer",
    "load",
    "with_frames",
]

# These load other packages, which may be missing and take seconds.
_ON_DEMAND = {
    "LightningLinkData": "._lightning",
    "LightningNodeData": "._lightning",
    "with_frames": "._frames",
}


def __getattr__(name: str) -> object:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_import_module(_ON_DEMAND[name], __name__), name)
