"""Loaders for PyTorch Geometric, which need neither pyg-lib nor torch-sparse."""

from ._back_end import FeatureStore, GraphStore, NeighborSampler
from ._data import StoredData, load
from ._loaders import LinkNeighborLoader, NeighborLoader

__all__ = [
    "FeatureStore",
    "GraphStore",
    "LinkNeighborLoader",
    "NeighborLoader",
    "NeighborSampler",
    "StoredData",
    "load",
]
