"""Batches in pinned memory, and their way to a GPU beside the model's work.

The memory is PyTorch's own, whose allocator reuses a buffer only once every copy from it has ended.
"""

import copy
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch_geometric.data

from .. import _native

_NO_BYTES = torch.empty(0, dtype=torch.uint8, device="cpu")


def is_available() -> bool:
    return bool(torch.cuda.is_available())


def empty(shape: Any, dtype: torch.dtype) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="cpu", pin_memory=True)


def copy_of(tensor: torch.Tensor) -> torch.Tensor:
    return empty(tensor.shape, tensor.dtype).copy_(tensor)


def pinned_if_on_host(value: Any) -> Any:
    is_plain = isinstance(value, torch.Tensor) and value.is_cpu and not value.is_sparse
    return value.pin_memory() if is_plain and not value.requires_grad else value


class Buffers:
    """Keeps the library's threads supplied: each array that is taken is replaced by a like one.

    `usual_sizes` has the bytes of a batch's arrays, if known. It is kept up to date for the next.
    """

    _BATCHES_AHEAD = 3
    _LEAST_BYTES = 64 << 10  # A smaller array is copied.

    def __init__(self, usual_sizes: list[int], batches: int) -> None:
        self.native = _native.Buffers()
        self._offered: dict[int, torch.Tensor] = {}
        self._tickets = itertools.count()
        self._usual_sizes = usual_sizes
        self._is_first = True
        for _ in range(min(self._BATCHES_AHEAD, batches)):
            self._offer(usual_sizes)

    def _offer(self, sizes: Sequence[int]) -> None:
        for size in sizes:
            ticket, buffer = next(self._tickets), empty(size + size // 8, torch.uint8)
            self._offered[ticket] = buffer
            self.native.offer(ticket, buffer.data_ptr(), len(buffer))

    def take(self, arrays: Sequence[tuple[Any, int | None]]) -> list[torch.Tensor]:
        """One batch's arrays, as bytes."""
        taken, sizes = [], []
        for array, ticket in arrays:
            if not len(array):
                taken.append(_NO_BYTES)
            elif ticket is None:
                taken.append(empty(len(array), torch.uint8))
                np.copyto(taken[-1].numpy(), array)
            else:
                taken.append(self._offered.pop(ticket)[: len(array)])
            if len(array) >= self._LEAST_BYTES:
                sizes.append(len(array))
        if self._is_first:  # The last batch may be short.
            self._usual_sizes[:], self._is_first = sizes, False
        self._offer(sizes)
        # The oldest that fits is filled first, so those that are left over fit nothing.
        surplus = len(self._offered) - 2 * self._BATCHES_AHEAD * max(len(sizes), 1)
        for ticket in list(itertools.islice(self._offered, max(surplus, 0))):
            if self.native.withdraw(ticket):
                del self._offered[ticket]
        return taken


@functools.cache
def _upload_stream(index: int) -> torch.cuda.Stream:
    return torch.cuda.Stream(index)


class Upload:
    """Moves the tensors that `mark_pinned` has noted, on a stream of our own."""

    def __init__(self, batch: Any, device: torch.device, names: Sequence[str] = ()) -> None:
        self._moved: list[torch.Tensor] = []
        self.left_some = False
        """Whether the batch may have more to move."""
        self._index = torch.cuda.current_device() if device.index is None else device.index
        stream = _upload_stream(self._index)
        with torch.cuda.stream(stream):
            for store in batch.stores:
                mapping = store._mapping
                for name, value in mapping.items():
                    # Another tensor may still be written to by the current stream.
                    if hasattr(value, "_is_complete") and (not names or name in names):
                        mapping[name] = value.to(device, non_blocking=True)
                        self._moved.append(mapping[name])
                    elif not isinstance(value, int) and not name.startswith("num_sampled_"):
                        self.left_some = True
        self.done = stream.record_event()

    def hand_over(self) -> None:
        """Makes the current stream wait for the copies."""
        reader = torch.cuda.current_stream(self._index)
        reader.wait_event(self.done)
        for tensor in self._moved:
            tensor.record_stream(reader)


class _Pinned:
    def to(self, device: Any, *names: str, non_blocking: bool = False) -> Any:
        if torch.device(device).type == "cuda":
            upload = Upload(self, torch.device(device), names)
            upload.hand_over()
            if not non_blocking:
                upload.done.synchronize()
            if not upload.left_some:
                return self
        return super().to(device, *names, non_blocking=non_blocking)  # type: ignore[misc]

    def cuda(self, device: Any = None, *names: str, non_blocking: bool = False) -> Any:
        return self.to("cuda" if device is None else device, *names, non_blocking=non_blocking)


class Data(_Pinned, torch_geometric.data.Data):  # type: ignore[misc, unused-ignore]
    """Its `to` copies beside the model's work, and not after it."""


class HeteroData(_Pinned, torch_geometric.data.HeteroData):  # type: ignore[misc, unused-ignore]
    """The same with types."""


_CLASSES = {torch_geometric.data.Data: Data, torch_geometric.data.HeteroData: HeteroData}


def pinned_template(template: Any) -> Any:
    pinned = copy.copy(template)
    object.__setattr__(pinned, "__class__", _CLASSES.get(type(template), type(template)))
    return pinned


def mark_pinned(batch: Any) -> None:
    """Notes the tensors that it has in host memory now, which no stream is writing to."""
    for store in batch.stores:
        for value in store._mapping.values():
            if (
                type(value) is torch.Tensor
                and value.is_cpu
                and not value.requires_grad
                and not value.is_sparse
            ):
                value._is_complete = True
