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
from .._gpu import GpuArray
from .._schema import Column, rows_of
from . import _pinned
from ._types import to_tensor

Starts = tuple[int, int]


def _by_type(counts: Integers, types: int) -> list[list[int]]:
    rows: list[list[int]] = counts.reshape(types, -1).tolist()
    return rows


class Sample(abc.ABC):
    """Each tensor has memory of its own, so that keeping a small one keeps no large one."""

    columns: dict[Column, torch.Tensor]

    def __init__(self, host: _native.Subgraph) -> None:
        self.vertex_starts: list[int] = host.vertex_type_starts.tolist()
        self.edge_starts: list[int] = host.edge_type_starts.tolist()
        self.vertices_per_hop = _by_type(host.vertices_per_hop, len(self.vertex_starts) - 1)
        self.edges_per_hop = _by_type(host.edges_per_hop, len(self.edge_starts) - 1)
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

    def __init__(self, native: _native.GpuSubgraph, epoch: Epoch, device: torch.device) -> None:
        super().__init__(native.take_host())
        self._native, self._epoch, self._device = native, epoch, device
        self._stream = torch.cuda.current_stream(device).cuda_stream
        self._ends = self._shared(native.neighbors), self._shared(native.expanded)
        taken = ((epoch._names.column_of(column), raw) for column, raw in native.columns)
        self.columns = {column: self._shared(raw, column) for column, raw in taken}

    def _shared(self, raw: _native.GpuBytes, column: Column | None = None) -> torch.Tensor:
        assert self._epoch._gpu
        return torch.from_dlpack(
            GpuArray(raw, self._epoch._gpu, column).__dlpack__(stream=self._stream)
        )

    def array(self, name: str) -> torch.Tensor:
        return self._shared(getattr(self._native, name)).clone()  # Many batches share the original.

    def edge_index(self, edges: slice, starts: Starts) -> torch.Tensor:
        is_all = len(self.edge_starts) == 2
        pairs = torch.stack(self._ends if is_all else [end[edges] for end in self._ends])
        for row, start in enumerate(starts):
            if start and edges.stop > edges.start:
                pairs[row].sub_(start)
        return pairs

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
    batches = _taken(epoch, _native.Epoch.next_on_gpu)
    return map(lambda native: GpuSample(native, epoch, device), batches)


def pinned_samples(epoch: Epoch, usual_sizes: list[int]) -> Iterator[Sample]:
    """`usual_sizes` is as for `Buffers`."""
    buffers = _pinned.Buffers(usual_sizes, len(epoch))
    epoch._native.hold(buffers)
    batches = _taken(epoch, lambda native: native.next_in(buffers.native))
    return map(lambda placed: PinnedSample(placed, epoch, buffers), batches)
