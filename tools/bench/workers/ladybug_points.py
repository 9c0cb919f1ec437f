"""Ladybug's point queries, as prepared statements. Its ids are the indices."""

import time
import warnings
from pathlib import Path
from typing import Any

import ladybug  # type: ignore[import, unused-ignore]
import numpy as np
import pyarrow as pa  # type: ignore[import, unused-ignore]
import pyarrow.parquet  # type: ignore[import, unused-ignore]

from workers.protocol import CONFIG, Message, read_edge_index, serve

START = "MATCH (a:V {id: $a})"
FORMS = {
    "has_edge": [f"{START}-[:E]->(b:V {{id: $b}}) RETURN count(*) > 0"],
    "list": [f"{START}-[:E]->(b:V) RETURN b.id"],
    "two_hops": [
        f"{START}-[:E* SHORTEST 1..2]->(b:V) RETURN b.id",
        f"{START}-[:E]->(b:V) WHERE b.id <> $a RETURN DISTINCT b.id AS id UNION "
        f"{START}-[:E]->(:V)-[:E]->(b:V) WHERE b.id <> $a RETURN DISTINCT b.id AS id",
    ],
    "path": [f"{START}-[path:E* SHORTEST 1..30]->(b:V {{id: $b}}) RETURN length(path)"],
}


def load(connection: Any, folder: Path) -> None:
    sources, targets = read_edge_index()
    connection.execute("CREATE NODE TABLE V(id INT64, PRIMARY KEY (id))")
    connection.execute("CREATE REL TABLE E(FROM V TO V)")
    ids = np.arange(max(sources.max(), targets.max()) + 1)
    for name, columns in {"V": {"id": ids}, "E": {"from": sources, "to": targets}}.items():
        file = folder / f"{name}.parquet"
        pyarrow.parquet.write_table(pa.table(columns), file)
        connection.execute(f"COPY {name} FROM {str(file)!r}")
        file.unlink()
    connection.execute("CHECKPOINT")


def main() -> None:
    warnings.simplefilter("ignore", DeprecationWarning)  # about prepare(), which is faster
    database = ladybug.Database(CONFIG["store"], max_num_threads=CONFIG["threads"])
    connection = ladybug.Connection(database)
    load(connection, Path(CONFIG["store"]).parent)

    def handle(request: Message) -> Message:
        query = request["query"]
        text = FORMS[query][request["form"]]
        statement = connection.prepare(text)
        seconds, answers = [], []
        for source, target in request["pairs"]:
            values = {"a": source, "b": target} if "$b" in text else {"a": source}
            start = time.perf_counter()
            result = connection.execute(statement, values)
            rows = result.get_as_arrow().column(0) if query == "two_hops" else result.get_all()
            seconds.append(time.perf_counter() - start)
            answers.append(int(np.sum(np.asarray(rows))))
        return {"seconds": seconds, "answers": answers}

    serve(handle)


if __name__ == "__main__":
    main()
