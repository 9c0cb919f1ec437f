"""Arrays in a GPU's memory, which travel by DLPack."""

import math
from typing import Any

import numpy as np

from . import _native
from ._schema import Column, numpy_dtype

_CUDA = 2
_DEFAULT_STREAM = 1
_NO_SYNCHRONIZATION = -1
_TYPE_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "bool": 6}


class GpuArray:
    """From an epoch with `keep_on_gpu=True`, or from `Snapshot.sample_hop` of vertices on a GPU.

    It is for `torch.from_dlpack`, `cupy.from_dlpack` and the like, which share its memory. Its
    values are complete. The memory is freed once the last view of it goes, after the work that each
    view's stream has by then.
    """

    def __init__(
        self, raw: _native.GpuBytes, device: _native.Device, column: Column | None = None
    ) -> None:
        column = column or Column(name="", dtype="int64")
        self._raw = raw
        self._device = device
        self._value_bytes = numpy_dtype(column).itemsize
        self.dtype = column.dtype
        self.shape = (raw.size // self._value_bytes // math.prod(column.shape), *column.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"GpuArray(shape={self.shape}, dtype={self.dtype}, device=gpu:{self._device.unit})"

    def __array__(self, *_: object, **__: object) -> np.ndarray[Any, Any]:
        raise TypeError(
            "this array is on a GPU: take it with from_dlpack, or sample without keep_on_gpu"
        )

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CUDA, self._device.unit)

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        reader = stream or _DEFAULT_STREAM
        needs_order = reader not in (_NO_SYNCHRONIZATION, self._device.stream or _DEFAULT_STREAM)
        code = _TYPE_CODES[self.dtype.rstrip("0123456789")]
        view: Any = self._raw.to_dlpack(
            self.shape, code, 8 * self._value_bytes, self._device, reader if needs_order else None
        )
        return view.__dlpack__(**options)


def gpu_of(array: Any) -> int | None:
    """Which GPU has it, if any."""
    if getattr(array, "is_cpu", False):
        return None  # PyTorch would ask CUDA whether it is pinned, which fails in a forked worker.
    kind, unit = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (0, 0)
    return int(unit) if kind == _CUDA else None


def ready_on(device: _native.Device, array: Any) -> Any:
    """The array's capsule, once its producer has made the device's stream wait for it."""
    return array.__dlpack__(stream=device.stream or _DEFAULT_STREAM)
