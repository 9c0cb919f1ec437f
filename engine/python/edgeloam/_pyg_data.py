"""The arrays of PyG's `Data` and `HeteroData`, which are read without importing PyG."""

from typing import Any

from . import _native
from ._array_edges import native_edges
from ._arrays import integers, native_column
from ._calls import notify
from ._errors import InvalidArgumentError, NotFoundError, TooLargeError

_MOST_BYTES_MADE_DENSE = 1 << 30


def is_sparse(value: Any) -> bool:
    return not str(getattr(value, "layout", "strided")).endswith("strided")


def is_column(store: Any, name: str) -> bool:
    """Whether the attribute is an array with a row for each vertex or each edge."""
    value = store[name]
    return (
        name != "edge_index"
        and hasattr(value, "dtype")
        and (store.is_node_attr(name) or store.is_edge_attr(name))
        and 0 not in value.shape[1:]
        and store._parent().__cat_dim__(name, value, store) == 0
    )


def is_of_edges(store: Any, name: str, weight: str | None) -> bool:
    """With as many edges as vertices PyG goes by the name, but a weight is always an edge's."""
    if name == weight and "edge_index" in store:
        return bool(len(store[name]) == store.num_edges)
    return not store.is_node_attr(name)


def _dense(name: str, value: Any) -> Any:
    if not is_sparse(value):
        return value
    if (size := value.shape.numel() * value.dtype.itemsize) > _MOST_BYTES_MADE_DENSE:
        raise TooLargeError(
            f"{name!r} is sparse, and a store's dense rows would take {size / 2**30:.1f} GiB: "
            "give its to_dense(), or delete it here and set it on what `load` returns"
        )
    return value.to_dense()


def _columns(store: Any, weight: str | None, of_edges: bool) -> list[_native.ArrayColumn]:
    return [
        native_column(name, _dense(name, store[name]))
        for name in store
        if is_column(store, name) and is_of_edges(store, name, weight) == of_edges
    ]


def _no_edges(type: tuple[str, str, str]) -> _native.ArrayEdges:
    return native_edges(type, integers(None, "ends"), integers(None, "ends"), None, None, [])


def _edges(store: Any, weight: str | None, time: str | None) -> _native.ArrayEdges:
    type = store._key or ("", "", "")
    if "edge_index" not in store:
        if "adj_t" in store or "adj" in store:
            raise InvalidArgumentError("the data has no edge_index; convert an adj_t to one first")
        return _no_edges(type)
    sources, targets = (integers(end, "edge_index") for end in store.edge_index)
    weights, times = (
        store[name] if name and name in store and is_of_edges(store, name, weight) else None
        for name in (weight, time)
    )
    return native_edges(type, sources, targets, weights, times, _columns(store, weight, True))


def arrays_of_data(
    data: Any, options: dict[str, Any]
) -> tuple[list[_native.ArrayEdges], list[_native.ArrayVertices]]:
    """The options `weight` and `time` name attributes. A time of the vertices is only a column."""
    for option in options.keys() & ("weight", "time"):
        name = options[option]
        if not isinstance(name, str) or not any(name in store for store in data.stores):
            raise NotFoundError(f"the data has no attribute {name!r} for the {option}")
    weight, time = options.get("weight"), options.get("time")

    def is_on_edges(name: str) -> bool:
        return any(name in one and is_of_edges(one, name, weight) for one in data.edge_stores)

    if weight and not is_on_edges(weight):
        raise InvalidArgumentError(f"the weight {weight!r} has no value for each edge")
    if time and not is_on_edges(time):
        del options["time"]
    left_out = {
        name
        for store in data.stores
        for name in store
        if name not in ("edge_index", "num_nodes") and not is_column(store, name)
    }
    if left_out:
        notify(
            f"not stored, since they are no arrays with a row for each vertex or edge: "
            f"{', '.join(sorted(left_out))}"
        )
    vertices = [
        _native.ArrayVertices(
            store._key or "", store.num_nodes or 0, _columns(store, weight, False)
        )
        for store in data.node_stores
    ]
    edges = [_edges(store, weight, time) for store in data.edge_stores]
    # A store has at least one edge type, for which an unnamed one stands in.
    return edges or [_no_edges((type, "", type)) for type in data.node_types[:1]], vertices
