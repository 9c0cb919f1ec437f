"""Random tables as plain lists, each way to hand them over, and a store as plain values."""

import csv
import random
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

START = datetime(2024, 1, 1)
TYPES = {
    "count": pa.int64(),
    "score": pa.float64(),
    "ok": pa.bool_(),
    "kind": pa.string(),
    "note": pa.string(),
    "seen": pa.timestamp("us"),
    "at": pa.timestamp("us"),
}
WORDS = ["red", "dark blue", 'a "b"', "x,y", "Zoë", "two\nlines", "=1+1"]


def _values(rng, day, is_first):
    """Later days have new words, finer times, negative numbers and more digits."""
    values = {
        "count": rng.randrange(-day, 2**40),
        "score": rng.random() if day else rng.randrange(8) + 0.5,
        "ok": rng.random() < 0.5,
        "kind": rng.choice(WORDS[: 2 + 2 * day]),
        "note": "".join(rng.choices("abc, ", k=300)).join("<>"),
        "seen": START + timedelta(days=day, milliseconds=rng.randrange(1000) * (day > 0)),
    }
    values = {name: one if is_first or rng.random() > 0.2 else None for name, one in values.items()}
    return values | {f"x{i}": rng.randrange(-64, 64) / 4 + 0.125 for i in range(3)}


def random_days(seed):
    """For each day, the rows of vertices and those of edges. Some are empty."""
    rng = random.Random(seed)
    ids = [f"u {i}" if seed % 2 else i * 7919 % 10007 - 50 for i in range(40)]
    days = []
    for day in range(4):
        known = ids[: 10 * day + 10]
        users = rng.sample(known, rng.choice([0, 5, 9]) if day else 6)
        vertices = [{"id": one} | _values(rng, day, i == 0) for i, one in enumerate(users)]
        edges = [
            {
                "src": rng.choice(known),
                "dst": rng.choice(known),
                "w": rng.randrange(64) / 8,
                "at": START + timedelta(days=day, microseconds=rng.randrange(10**6) * (day > 1)),
            }
            | _values(rng, day, i == 0)
            for i in range(rng.choice([0, 10, 30]) if day else 20)
        ]
        days.append((vertices, edges))
    return days


def source_of(form, rows, like, path):
    """`like` is a row with the columns, since there may be none."""
    if form == "csv":
        with open(path := path.with_suffix(".csv"), "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(like))
            writer.writeheader()
            writer.writerows(rows)
        return path
    schema = pa.schema((name, TYPES.get(name) or pa.scalar(like[name]).type) for name in like)
    table = pa.Table.from_pylist(rows, schema)
    if form == "parquet":
        pyarrow.parquet.write_table(table, path := path.with_suffix(".parquet"), row_group_size=7)
        return path
    if form == "pandas":
        return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    if form == "polars":
        return pytest.importorskip("polars").from_arrow(table)
    return pytest.importorskip("duckdb").connect().from_arrow(table) if form == "duckdb" else table


def _rows(graph, of_edges, indices):
    rows = [{} for _ in indices]
    for column in graph.schema.columns:
        if column.of_edges == of_edges:
            name = column.name.removeprefix("edge_").removeprefix("vertex_")
            values = graph.gather(column.name, indices, decode=True).tolist()
            for row, value, is_null in zip(
                rows, values, graph.nulls(column.name, indices), strict=True
            ):
                row |= {} if is_null else {name: value}
    return rows


def stored(graph):
    """The vertices' rows by id, and the edges' rows in the order of their ids."""
    vertices = graph.vertices()
    edges = {}
    for vertex in vertices:
        own = graph.edges(vertex)
        for i, row in enumerate(_rows(graph, True, own.ids)):
            edges[own.ids[i]] = row | {
                "src": graph.id_of(vertex),
                "dst": graph.id_of(own.neighbors[i]),
                "w": own.weights[i],
                "at": own.datetimes[i].astype("datetime64[us]").item(),
            }
    rows = dict(zip(graph.id_of(vertices).tolist(), _rows(graph, False, vertices), strict=True))
    return rows, [edges[id] for id in sorted(edges)]


def expected(days):
    def plain(row):
        kept = {name: one for name, one in row.items() if one is not None and name != "id"}
        kept["x"] = [kept.pop(f"x{i}") for i in range(3)]
        return kept

    edges = [plain(row) for _, day in days for row in day]
    rows = {edge[end]: {} for edge in edges for end in ("src", "dst")}
    return rows | {row["id"]: plain(row) for day, _ in days for row in day}, edges


def pairs(graph, type=None):
    (kind,) = [one for one in graph.schema.edge_types if type in (None, one.relation)]
    sources, targets = graph.edge_index(kind.name)
    ends = graph.id_of(sources, kind.source_type), graph.id_of(targets, kind.target_type)
    return sorted(zip(*(end.tolist() for end in ends), strict=True))


def day(number):
    return np.datetime64(START + timedelta(days=number), "s")
