"""Loaders with PyG's arguments and PyG's batches."""

from __future__ import annotations

import abc
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
import torch
import torch.distributed
from torch_geometric.sampler import NegativeSampling

from .._arrays import integers, require_same_length, to_numpy, vertex_indices
from .._batches import Epoch, Subgraph
from .._errors import InvalidArgumentError, UnsupportedError
from ._data import StoredData, to_tensor
from ._fields import Fields
from ._sampling import Sampling, draw_seed

if TYPE_CHECKING:
    from typing_extensions import Unpack


class LoaderOptions(TypedDict, total=False):
    batch_size: int
    """Seeds or links in a batch, by default 1."""
    shuffle: bool
    """Takes the inputs in a new order in each epoch."""
    drop_last: bool
    """Leaves out a last batch that is not full."""
    num_workers: int
    """Threads that run `transform` and pin memory. Sampling has the store's own in any case."""
    prefetch_factor: int | None
    """Batches that each of `num_workers` prepares ahead, by default 2."""
    pin_memory: bool
    """Puts the host's batches in pinned memory, where there is a GPU."""
    generator: torch.Generator | None
    """Gives each epoch its random seed, in place of PyTorch's global generator."""
    persistent_workers: bool
    """Accepted and ignored: there are no worker processes."""
    is_sorted: bool
    """Accepted and ignored: a store keeps its own order of edges."""
    filter_per_worker: bool | None
    """Accepted and ignored: the store's threads gather the features."""
    columns: Sequence[str] | None
    """Not PyG's: the columns that come with a batch, by default all but text."""
    distributed: bool
    """Not PyG's: the ranks of `torch.distributed` share each epoch, in equally many batches."""


class _Loader(abc.ABC):
    def __init__(self, transform: Callable[[Any], Any] | None, options: LoaderOptions) -> None:
        for name in options.keys() - LoaderOptions.__annotations__.keys():
            raise UnsupportedError(
                f"edgeloam.pyg.{type(self).__name__} does not take the argument {name!r}"
            )
        self.transform = transform
        self.batch_size = options.get("batch_size", 1)
        self.num_workers = options.get("num_workers", 0)
        if self.batch_size is None or self.batch_size < 1 or self.num_workers < 0:
            raise InvalidArgumentError("batch_size is at least 1, and num_workers at least 0")
        self._options = options
        self._ranks = torch.distributed.get_world_size() if options.get("distributed") else 1

    _sampling: Sampling
    dataset: range

    @abc.abstractmethod
    def _epoch(self, **batching: Any) -> Epoch: ...

    @abc.abstractmethod
    def _add_inputs(self, fields: Fields) -> None: ...

    @property
    def data(self) -> StoredData:
        """The graph that it samples."""
        return self._sampling.data

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def __len__(self) -> int:
        rounds, rest = divmod(len(self.dataset), self.batch_size * self._ranks)
        return rounds + (rest > 0 and not self._options.get("drop_last"))

    def __iter__(self) -> Iterator[Any]:
        seed, rank = draw_seed(self._options.get("generator")), 0
        if self._options.get("distributed"):
            seed, rank = self._agreed(seed), torch.distributed.get_rank()
        epoch = self._epoch(
            batch_size=self.batch_size,
            shuffle=bool(self._options.get("shuffle")),
            drop_last=bool(self._options.get("drop_last")),
            random_seed=seed,
            rank=rank,
            ranks=self._ranks,
        )
        has_work = self.transform or self._options.get("pin_memory")
        if self.num_workers == 0 or self.data.device.type != "cpu" or not has_work:
            return map(self._finished, epoch)  # Threads would only hold more batches.
        return self._finished_ahead(epoch)

    def _agreed(self, seed: int) -> int:
        """Rank 0's seed, once all are known to have the same epoch to share."""
        views: list[Any] = [None] * self._ranks
        commit = self.data.snapshot.commit_number
        own = (commit, self.data.num_edges, len(self.dataset), self.batch_size)
        torch.distributed.all_gather_object(views, (own, seed))
        if any(other != own for other, _ in views):
            raise InvalidArgumentError(
                "the ranks differ in (commit, edges, inputs, batch size): "
                f"{[other for other, _ in views]}; give each the same inputs, "
                "and load(..., distributed=True)"
            )
        return int(views[0][1])

    def _finished(self, batch: Subgraph) -> Any:
        fields = Fields(batch, self._sampling)
        self._add_inputs(fields)
        data = self.transform(fields.data()) if self.transform else fields.data()
        pins = (
            self._options.get("pin_memory")
            and self.data.device.type == "cpu"
            and torch.cuda.is_available()
        )
        return data.pin_memory() if pins and hasattr(data, "pin_memory") else data

    def _finished_ahead(self, epoch: Epoch) -> Iterator[Any]:
        most = self.num_workers * (self._options.get("prefetch_factor") or 2)
        ahead: deque[Future[Any]] = deque()
        with ThreadPoolExecutor(self.num_workers, "edgeloam") as workers:
            for batch in epoch:
                ahead.append(workers.submit(self._finished, batch))
                if len(ahead) > most:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()


class NeighborLoader(_Loader):
    """As PyG's. `data` is from `load`, or is a path, a `Database`, a `Snapshot` or PyG's own."""

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        input_nodes: Any = None,
        input_time: Any = None,
        replace: bool = False,
        subgraph_type: Any = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        time_attr: str | None = None,
        weight_attr: str | None = None,
        transform: Callable[[Any], Any] | None = None,
        **options: Unpack[LoaderOptions],
    ) -> None:
        super().__init__(transform, options)
        modes = (replace, subgraph_type, disjoint, temporal_strategy, time_attr, weight_attr)
        self._sampling = Sampling(data, num_neighbors, *modes, options.get("columns"))
        name, nodes = _split_type(input_nodes, lambda value: isinstance(value, str))
        self._type = self.data._types.find_node(name)
        snapshot, type = self.data.snapshot, self.data._types.nodes[self._type]
        if nodes is None:
            self._nodes = snapshot.vertices(type)
        else:
            self._nodes = vertex_indices(nodes, snapshot.index_count(type), "input_nodes").copy()
        if len(self._nodes) == snapshot.index_count(type) > 2 and self._nodes.max() <= 1:
            raise InvalidArgumentError(
                "input_nodes has a 0 or a 1 for each vertex: a mask must be boolean, as by .bool()"
            )
        is_mask = nodes is None or to_numpy(nodes).dtype == bool
        if is_mask and snapshot.vertex_count(type) < snapshot.index_count(type):
            self._nodes = np.intersect1d(self._nodes, snapshot.vertices(type))
        self._input_ids = to_tensor(self._nodes) if is_mask else None  # as PyG numbers them
        self._times, self._shown_times = self._sampling.kept_times(input_time)
        require_same_length(input_nodes=self._nodes, input_time=self._times)
        self.dataset = range(len(self._nodes))

    def _epoch(self, **batching: Any) -> Epoch:
        return self._sampling.of_nodes(self._type, self._nodes, self._times, **batching)

    def _add_inputs(self, fields: Fields) -> None:
        fields.add_seeds(self._type, self._input_ids, self._shown_times)


class LinkNeighborLoader(_Loader):
    """As PyG's, with `data` as in `NeighborLoader`.

    `exclude_links`, which is not PyG's, keeps a batch's links and their reverses out of its edges.
    """

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        edge_label_index: Any = None,
        edge_label: Any = None,
        edge_label_time: Any = None,
        replace: bool = False,
        subgraph_type: Any = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        neg_sampling: Any = None,
        neg_sampling_ratio: float | None = None,
        time_attr: str | None = None,
        weight_attr: str | None = None,
        transform: Callable[[Any], Any] | None = None,
        *,
        exclude_links: bool = False,
        **options: Unpack[LoaderOptions],
    ) -> None:
        super().__init__(transform, options)
        modes = (replace, subgraph_type, disjoint, temporal_strategy, time_attr, weight_attr)
        self._sampling = Sampling(data, num_neighbors, *modes, options.get("columns"))
        self._exclude_links = exclude_links
        name, ends = _split_type(edge_label_index, _is_edge_type)
        self._type = self.data._types.find_edge(name)
        if ends is None:
            ends = self.data.snapshot.edge_index(self.data._types.edges[self._type].name)
        if len(ends) != 2:
            raise InvalidArgumentError(f"edge_label_index has 2 rows, not {len(ends)}")
        self._ends = [integers(end, "edge_label_index").copy() for end in ends]
        self._labels = None if edge_label is None else torch.as_tensor(edge_label).cpu()
        self._times, self._shown_times = self._sampling.kept_times(edge_label_time)
        require_same_length(
            links=self._ends[0], edge_label=self._labels, edge_label_time=self._times
        )
        self.dataset = range(len(self._ends[0]))

        given = (
            NegativeSampling("binary", neg_sampling_ratio) if neg_sampling_ratio else neg_sampling
        )
        self.neg_sampling = NegativeSampling.cast(given)
        if self.neg_sampling is not None and self._labels is not None:
            if self.neg_sampling.is_triplet():
                raise InvalidArgumentError("triplets have no edge_label")
            if (self._labels == 0).any() and (self._labels >= 0).all():
                self._labels = self._labels + 1  # 0 is for the negatives

    def _epoch(self, **batching: Any) -> Epoch:
        links = (self._type, self._ends, self._times, self.neg_sampling)
        return self._sampling.of_links(*links, exclude_links=self._exclude_links, **batching)

    def _add_inputs(self, fields: Fields) -> None:
        fields.add_links(self._type, self._labels, self._shown_times, self.neg_sampling)


def _is_edge_type(value: Any) -> bool:
    parts = value if isinstance(value, tuple | list) else [value]
    return len(parts) > 0 and all(isinstance(part, str) for part in parts)


def _split_type(given: Any, is_type: Callable[[Any], bool]) -> tuple[Any, Any]:
    """The type and the inputs, of which either may be left out."""
    if is_type(given):
        return given, None
    if isinstance(given, tuple | list) and len(given) == 2 and is_type(given[0]):
        return given[0], given[1]
    return None, given
