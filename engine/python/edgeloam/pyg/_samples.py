"""A sampled batch as tensors, in the three kinds of memory that it may come in."""

import abc
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from .. import _native
from .._arrays import Integers
from .._batches import Epoch
from .._schema import Column, rows_of
from . import _pinned
from ._types import to_tensor

Starts = tuple[int, int]


def _by_type(counts: list[int], types: int) -> list[list[int]]:
    step = len(counts) // types
    return [counts[first : first + step] for first in range(0, len(counts), step)]


class Sample(abc.ABC):
    """Each tensor has memory of its own, so that keeping a small one keeps no large one."""

    columns: dict[Column, torch.Tensor]

    def __init__(self, host: _native.Subgraph) -> None:
        self.vertex_starts, self.edge_starts, vertices, edges = host.counts()
        self.vertices_per_hop = _by_type(vertices, len(self.vertex_starts) - 1)
        self.edges_per_hop = _by_type(edges, len(self.edge_starts) - 1)
        self.positions: Integers = host.positions
        self._host = host

    def links(self) -> Integers:
        """Places among all the vertices, as sources above targets. It can be called once."""
        return np.stack([self._host.link_sources, self._host.link_targets])

    @abc.abstractmethod
    def array(self, name: str) -> torch.Tensor:
        """Its vertices, seed_of or edge_ids. It can be called once for each."""

    @abc.abstractmethod
    def edge_index(self, edges: slice, starts: Starts) -> torch.Tensor:
        """With places that count from the starts of the two ends' types."""

    @abc.abstractmethod
    def moved(self, values: Any) -> torch.Tensor:
        """An array of the host's, in the batch's kind of memory."""

    def moved_positions(self) -> torch.Tensor:
        return self.moved(self.positions)


def _subtract(ends: Any, edges: slice, starts: Starts, out: Integers) -> None:
    # NumPy does the sums, since PyTorch's threads would spin beside the samplers.
    for row, start in enumerate(starts):
        np.subtract(ends[row][edges], start, out=out[row])


class HostSample(Sample):
    def __init__(self, native: _native.Subgraph, epoch: Epoch) -> None:
        super().__init__(native)
        self._ends = native.neighbors, native.expanded
        taken = ((epoch._names.column_of(column), raw) for column, raw in native.columns)
        self.columns = {one: to_tensor(rows_of(one, raw), one) for one, raw in taken}

    def array(self, name: str) -> torch.Tensor:
        return torch.from_numpy(getattr(self._host, name))

    def edge_index(self, edges: slice, starts: Starts) -> torch.Tensor:
        pairs = np.empty((2, edges.stop - edges.start), np.int64)
        _subtract(self._ends, edges, starts, pairs)
        return torch.from_numpy(pairs)

    def moved(self, values: Any) -> torch.Tensor:
        return to_tensor(values)


class PinnedSample(Sample):
    def __init__(self, placed: Any, epoch: Epoch, buffers: _pinned.Buffers) -> None:
        host, arrays, columns = placed
        super().__init__(host)
        taken = buffers.take([*arrays, *(rows for _, rows in columns)])
        vertices, ends, seed_of, edge_ids = (raw.view(torch.int64) for raw in taken[:4])
        self._arrays = {"vertices": vertices, "seed_of": seed_of, "edge_ids": edge_ids}
        self._ends = ends.view(2, len(ends) // 2)
        self.columns = {}
        for (native, _), raw in zip(columns, taken[4:], strict=True):
            column = epoch._names.column_of(native)
            values = raw.view(getattr(torch, column.dtype))
            self.columns[column] = values.view(
                len(values) // math.prod(column.shape), *column.shape
            )

    def array(self, name: str) -> torch.Tensor:
        return self._arrays[name]

    def edge_index(self, edges: slice, starts: Starts) -> torch.Tensor:
        count = edges.stop - edges.start
        if starts == (0, 0) and len(self.edge_starts) == 2:
            return self._ends
        pairs = _pinned.empty((2, count), torch.int64)
        _subtract(self._ends.numpy(), edges, starts, pairs.numpy())
        return pairs

    def moved(self, values: Any) -> torch.Tensor:
        return _pinned.copy_of(to_tensor(values))


class GpuSample(Sample):
    """Its calls only queue work, so the host stays ahead of the GPU."""

    # CUDA sends so much of ordinary memory without waiting for the stream.
    _MOST_UNPINNED_BYTES = 32 << 10

    def __init__(
        self,
        native: _native.GpuSubgraph,
        gpu: _native.Device,
        columns: list[Column],
        device: torch.device,
    ) -> None:
        stream = torch.cuda.current_stream(device).cuda_stream
        capsules = native.capsules(gpu, None if stream == gpu.stream else stream)
        super().__init__(native.take_host())
        tensors: list[Any] = [one if one is None else torch.from_dlpack(one) for one in capsules]
        names = ("vertices", "seed_of", "edge_ids", "positions")
        self._arrays, self._device = dict(zip(names, tensors, strict=False)), device
        first_column = len(tensors) - len(columns)
        self._ends = tensors[len(names) : first_column]
        self._shares_memory = len(self._ends) == 2  # with many other batches
        self.columns = dict(zip(columns, tensors[first_column:], strict=True))

    def array(self, name: str) -> torch.Tensor:
        if (values := self._arrays[name]) is None:
            return torch.empty(0, dtype=torch.int64, device=self._device)
        return values.clone() if self._shares_memory else values

    def edge_index(self, edges: slice, starts: Starts) -> torch.Tensor:
        if self._shares_memory:
            pairs = torch.stack([end[edges] for end in self._ends])
        else:
            pairs = (
                self._ends[0]
                if len(self.edge_starts) == 2
                else self._ends[0][:, edges].clone(memory_format=torch.contiguous_format)
            )
        for row, start in enumerate(starts):
            if start and edges.stop > edges.start:
                pairs[row].sub_(start)
        return pairs

    def moved_positions(self) -> torch.Tensor:
        positions = self._arrays["positions"]
        return super().moved_positions() if positions is None else positions

    def moved(self, values: Any) -> torch.Tensor:
        tensor = to_tensor(values)
        if not tensor.is_cuda and tensor.nbytes > self._MOST_UNPINNED_BYTES:
            tensor = _pinned.copy_of(tensor)
        return tensor.to(self._device, non_blocking=True)


def _taken(epoch: Epoch, take: Any) -> Iterator[Any]:
    for _ in range(len(epoch)):
        epoch._notify()
        yield epoch._take(take)


def host_samples(epoch: Epoch) -> Iterator[Sample]:
    return map(lambda native: HostSample(native, epoch), _taken(epoch, _native.Epoch.next))


def gpu_samples(epoch: Epoch, device: torch.device) -> Iterator[Sample]:
    columns: list[Column] | None = None

    def sample(native: _native.GpuSubgraph) -> Sample:
        nonlocal columns
        if columns is None:
            columns = [epoch._names.column_of(column) for column, _ in native.columns]
        assert epoch._gpu
        return GpuSample(native, epoch._gpu, columns, device)

    return map(sample, _taken(epoch, _native.Epoch.next_on_gpu))


def pinned_samples(epoch: Epoch, usual_sizes: list[int]) -> Iterator[Sample]:
    """`usual_sizes` is as for `Buffers`."""
    buffers = _pinned.Buffers(usual_sizes, len(epoch))
    epoch._native.hold(buffers)
    batches = _taken(epoch, lambda native: native.next_in(buffers.native))
    return map(lambda placed: PinnedSample(placed, epoch, buffers), batches)
