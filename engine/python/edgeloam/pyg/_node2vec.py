"""PyG's `Node2Vec`, on walks that the store takes."""

from typing import Any

import numpy as np
import torch
import torch.utils.data
import torch_geometric.nn
from torch_geometric.data import Data

from .._errors import InvalidArgumentError
from ._graphs import graph_of
from ._sampling import draw_seed


class Node2Vec(torch_geometric.nn.Node2Vec):  # type: ignore[misc, unused-ignore]
    """As PyG's, with no edge in memory and no need of pyg-lib.

    In place of `edge_index` it takes what `NeighborLoader` takes as `data`. `edge_type` chooses
    among several types. As in PyG, a walk stays at a vertex that has no edge to follow.
    """

    def __init__(
        self,
        edge_index: Any,
        embedding_dim: int,
        walk_length: int,
        context_size: int,
        walks_per_node: int = 1,
        p: float = 1.0,
        q: float = 1.0,
        num_negative_samples: int = 1,
        num_nodes: int | None = None,
        sparse: bool = False,
        *,
        edge_type: Any = None,
    ) -> None:
        torch.nn.Module.__init__(self)  # PyG's own would sort all the edges in memory.
        if not 2 <= context_size <= walk_length:
            raise InvalidArgumentError(
                f"context_size is from 2 to the walk_length of {walk_length}, not {context_size}"
            )
        if torch.is_tensor(edge_index):
            count = int(edge_index.max()) + 1 if num_nodes is None else num_nodes
            edge_index = Data(edge_index=edge_index, num_nodes=count)
        graph = graph_of(edge_index, None, None)
        graph.look_for_edits()
        list(graph.storages())  # Edges that were changed, as by a split, are refused.
        self._snapshot = graph.snapshot
        self._type = graph.types.edges[graph.types.find_edge(edge_type)]
        self.num_nodes = self._snapshot.index_count(self._type.source_type)
        if num_nodes not in (None, self.num_nodes):
            raise InvalidArgumentError(f"the graph has {self.num_nodes} nodes, not {num_nodes}")
        self.embedding_dim, self.walk_length = embedding_dim, walk_length - 1
        self.context_size, self.walks_per_node = context_size, walks_per_node
        self.p, self.q, self.num_negative_samples = p, q, num_negative_samples
        self.EPS = 1e-15  # for the loss
        self._walks(np.empty(0, np.int64), 0)  # What is wrong shows now, and not in a worker.
        self.embedding = torch.nn.Embedding(self.num_nodes, embedding_dim, sparse=sparse)

    def _walks(self, starts: Any, seed: int) -> Any:
        return self._snapshot.walk(
            starts, self.walk_length, self._type.name, p=self.p, q=self.q, random_seed=seed
        )

    def loader(self, **options: Any) -> torch.utils.data.DataLoader:
        """Batches of positive and negative walks, from every vertex that has not been removed."""
        starts = self._snapshot.vertices(self._type.source_type)
        return torch.utils.data.DataLoader(
            range(self.num_nodes) if len(starts) == self.num_nodes else starts,
            collate_fn=self.sample,
            **options,
        )

    def pos_sample(self, batch: torch.Tensor) -> torch.Tensor:
        """Every `context_size` consecutive vertices of `walks_per_node` walks from each."""
        walks = self._walks(np.tile(batch.cpu().numpy(), self.walks_per_node), draw_seed())
        last = (walks >= 0).sum(axis=1, keepdims=True) - 1
        walks = np.where(walks >= 0, walks, np.take_along_axis(walks, last, axis=1))
        windows = np.lib.stride_tricks.sliding_window_view(walks, self.context_size, axis=1)
        contexts = np.array(windows.transpose(1, 0, 2), order="C")
        return torch.from_numpy(contexts.reshape(-1, self.context_size))
