"""The arrays of PyG's `Data` and `HeteroData`, which are read without importing PyG."""

from typing import Any

from . import _native
from ._array_edges import native_edges
from ._arrays import integers, native_column
from ._calls import notify
from ._errors import InvalidArgumentError, NotFoundError


def is_column(store: Any, name: str) -> bool:
    """Whether the attribute is a dense array with a row for each vertex or each edge."""
    value = store[name]
    return (
        name != "edge_index"
        and (store.is_node_attr(name) or store.is_edge_attr(name))
        and hasattr(value, "shape")
        and str(getattr(value, "layout", "strided")).endswith("strided")
        and 0 not in value.shape[1:]
        and store._parent().__cat_dim__(name, value, store) == 0
    )


def _columns(store: Any, of_edges: bool) -> list[_native.ArrayColumn]:
    return [
        native_column(name, store[name])
        for name in store
        if is_column(store, name) and store.is_node_attr(name) != of_edges
    ]


def _edges(store: Any, weight: str | None, time: str | None) -> _native.ArrayEdges:
    if "edge_index" not in store:
        raise InvalidArgumentError("the data has no edge_index; convert an adj_t to one first")
    sources, targets = (integers(end, "edge_index") for end in store.edge_index)
    weights, times = (
        store[name] if name in store and not store.is_node_attr(name) else None
        for name in (weight, time)
    )
    type = store._key or ("", "", "")
    return native_edges(type, sources, targets, weights, times, _columns(store, of_edges=True))


def arrays_of_data(
    data: Any, options: dict[str, Any]
) -> tuple[list[_native.ArrayEdges], list[_native.ArrayVertices]]:
    """The options `weight` and `time` name attributes. A time of the vertices is only a column."""
    for option in options.keys() & ("weight", "time"):
        name = options[option]
        if not isinstance(name, str) or not any(name in store for store in data.stores):
            raise NotFoundError(f"the data has no attribute {name!r} for the {option}")
    weight, time = options.get("weight"), options.get("time")
    if any(time in store and store.is_node_attr(time) for store in data.node_stores):
        del options["time"]
    left_out = {
        name
        for store in data.stores
        for name in store
        if name not in ("edge_index", "num_nodes") and not is_column(store, name)
    }
    if left_out:
        notify(
            f"not stored, since they have no row for each vertex or edge: "
            f"{', '.join(sorted(left_out))}"
        )
    vertices = [
        _native.ArrayVertices(
            store._key or "", store.num_nodes or 0, _columns(store, of_edges=False)
        )
        for store in data.node_stores
    ]
    return [_edges(store, weight, time) for store in data.edge_stores], vertices
