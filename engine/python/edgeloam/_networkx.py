"""A NetworkX graph as a table of edges and one of vertices."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import InvalidArgumentError
from ._streams import table_of


def is_networkx(source: object) -> bool:
    return hasattr(type(source), "adjacency") and hasattr(source, "is_multigraph")


def _with_attributes(ids: dict[str, list[Any]], rows: Iterable[Mapping[Any, Any]]) -> Any:
    rows = list(rows)
    columns = dict(ids)
    for name in dict.fromkeys(name for row in rows for name in row):
        columns[f"{name}_attribute" if name in ids else str(name)] = [row.get(name) for row in rows]
    return table_of(columns)


def tables_of_graph(graph: Any, options: dict[str, Any]) -> Any:
    """Returns the edges, and adds the rest to the options."""
    ids = {one: int(one) if isinstance(one, int | np.integer) else str(one) for one in graph}
    if len(set(map(str, ids.values()))) < len(ids):
        raise InvalidArgumentError("two of the graph's nodes have the same text, as 1 and '1' do")
    edges = list(graph.edges(data=True))
    options["vertices"] = _with_attributes({"id": list(ids.values())}, graph.nodes.values())
    options |= {"id_column": "id", "source_column": "source", "target_column": "target"}
    if not graph.is_directed() and not options.get("directed"):
        options["undirected"] = True
    if "weight" not in options and any("weight" in row for _, _, row in edges):
        options["weight"] = "weight"
    # As in NetworkX, an edge with no weight has 1.
    default = {"weight": 1} if options.get("weight") == "weight" else {}
    return _with_attributes(
        {"source": [ids[edge[0]] for edge in edges], "target": [ids[edge[1]] for edge in edges]},
        (default | row for _, _, row in edges),
    )
