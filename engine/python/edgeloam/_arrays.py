"""Between the caller's arrays and the module's, with no copy where the layout already fits."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import InvalidArgumentError

Integers = NDArray[np.int64]
Id = int | str

_INT64 = np.dtype(np.int64)
_HINTS = {
    "times": "; give datetimes, or parse_time() converts text",
    "personalize": "; index_of() converts ids",
    "the ids in arrays": "; for text ids, give a table",
}


def to_numpy(values: Any) -> NDArray[Any]:
    if hasattr(values, "detach"):  # a PyTorch tensor, which may be on a GPU or in a gradient
        return np.asarray(values.numpy(force=True))
    return np.asarray(values)


def integers(values: ArrayLike | None, what: str) -> Integers:
    """In one dimension. Nothing is rounded or wrapped around."""
    array = to_numpy(() if values is None else values)
    if array.ndim == 1 and array.dtype == _INT64 and array.flags.carray:
        return array
    if array.ndim > 1:
        raise InvalidArgumentError(f"{what} must have one dimension, not the shape {array.shape}")
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{what} must be integers, not {array.dtype}{_HINTS.get(what, '')}")
    if array.size and array.dtype == np.uint64 and array.max() >= 2**63:
        raise InvalidArgumentError(f"{what} must fit a signed 64 bits, and {array.max()} does not")
    return np.require(array.reshape(-1), np.int64, ["C", "A"])


def vertex_indices(values: ArrayLike, count: int, what: str) -> Integers:
    """Takes indices, or a mask with a value for each of the `count`."""
    array = to_numpy(values)
    if array.dtype.kind in "OSTU" and array.size:
        raise TypeError(f"{what} must be indices, and not ids: index_of() gives those")
    if array.dtype != np.bool_:
        return integers(array, what)
    if array.shape != (count,):
        raise InvalidArgumentError(f"a mask of {what} has the shape ({count},), not {array.shape}")
    return np.flatnonzero(array)


def is_one(values: object) -> bool:
    return isinstance(values, int | str) or getattr(values, "ndim", None) == 0


def one_index(vertex: Any) -> int:
    if type(vertex) is int and abs(vertex) < 2**63:
        return vertex
    indices = vertex_indices(vertex, 0, "vertices")
    if len(indices) != 1:
        raise InvalidArgumentError(f"one vertex is expected here, and not {len(indices)}")
    return int(indices[0])


def floats(values: ArrayLike | None, dtype: type = np.float64) -> NDArray[Any]:
    return np.require(to_numpy(() if values is None else values).reshape(-1), dtype, ["C", "A"])


def native_ids(values: ArrayLike) -> Integers | list[Id]:
    # NumPy would turn a list with one float, or one huge integer, into floats throughout.
    array = np.array(values, object) if isinstance(values, list | tuple) else to_numpy(values)
    if array.dtype.kind not in "OTU":
        return integers(array, "ids")
    return [one_id(value) for value in array.reshape(-1).tolist()]


def one_id(value: object) -> Id:
    if isinstance(value, str) or (type(value) is int and abs(value) < 2**63):
        return value
    if not hasattr(value, "__index__"):
        raise TypeError(f"an id is an integer or text, not {value!r}")
    number = int(value.__index__())
    return number if -(2**63) <= number < 2**63 else str(number)  # as in a file


def python_ids(ids: Integers | list[Id]) -> NDArray[Any]:
    return np.array(ids, object) if isinstance(ids, list) else ids


def require_same_length(**arrays: Any) -> None:
    """Of all that are not None."""
    lengths = {name: len(array) for name, array in arrays.items() if array is not None}
    if len(set(lengths.values())) > 1:
        counts = " and ".join(f"{length} {name}" for name, length in lengths.items())
        raise InvalidArgumentError(f"there are {counts}")


def native_column(name: str, values: Any) -> _native.ArrayColumn:
    """The first dimension is the rows."""
    if hasattr(values, "iloc"):
        raise TypeError(
            f"the rows of {name!r} go by position, and a pandas index would be lost: "
            "give an array, such as rows.loc[graph.id_of(graph.vertices())].to_numpy()"
        )
    is_bfloat16 = str(getattr(values, "dtype", "")).endswith("bfloat16")
    if is_bfloat16 and hasattr(values, "detach"):
        import torch

        values = values.detach().view(torch.int16)
    array = to_numpy(values)
    if array.ndim == 0 or not (is_bfloat16 or array.dtype.kind in "biuf"):
        raise TypeError(f"the column {name!r} needs rows of numbers, and has {array.dtype}")
    is_boolean = array.dtype == np.bool_
    value_type = "bfloat16" if is_bfloat16 else "uint8" if is_boolean else array.dtype.name
    packed = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    return _native.ArrayColumn(bytes_of(packed), name, value_type, array.shape[1:], is_boolean)


def bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)
