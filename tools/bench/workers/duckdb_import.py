"""DuckDB loads the edges and sorts them by source: one direction, and no dense numbering."""

import time

import duckdb  # type: ignore[import, unused-ignore]

from workers.protocol import CONFIG, Message, serve

LOAD = """
    CREATE TABLE edges AS
    FROM read_csv(?, delim = '\t', header = false, quote = '', auto_detect = false,
                  columns = {'source': 'INTEGER', 'target': 'INTEGER'})
    ORDER BY source, target
"""
LOAD_PARQUET = """
    CREATE TABLE edges AS
    SELECT source::INTEGER AS source, target::INTEGER AS target FROM read_parquet(?)
    ORDER BY source, target
"""
COUNT = """
    SELECT (SELECT count(*) FROM (SELECT source FROM edges UNION SELECT target FROM edges)),
           (SELECT count(*) FROM edges)
"""


def handle(request: Message) -> Message:
    config = {"threads": CONFIG["threads"]}
    start = time.perf_counter()
    with duckdb.connect(request["database"], config=config) as connection:
        connection.execute("SET enable_progress_bar = false")
        load, file = (LOAD, "text") if "text" in request else (LOAD_PARQUET, "parquet")
        connection.execute(load, [request[file]])
        connection.execute("CHECKPOINT")
        seconds = time.perf_counter() - start
        [(vertices, edges)] = connection.execute(COUNT).fetchall()
    return {"seconds": seconds, "vertices": vertices, "edges": edges}


if __name__ == "__main__":
    serve(handle)
