"""Loaders for PyTorch Geometric, which need neither pyg-lib nor torch-sparse."""

from ._data import StoredData, load
from ._loaders import LinkNeighborLoader, NeighborLoader
from ._remote import FeatureStore, GraphStore, NeighborSampler

__all__ = [
    "FeatureStore",
    "GraphStore",
    "LinkNeighborLoader",
    "NeighborLoader",
    "NeighborSampler",
    "StoredData",
    "load",
]
