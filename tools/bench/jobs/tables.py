"""From typed tables in the page cache, or in memory, to a store that is durable on disk."""

import importlib.util
import json
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from contest import Contest, Measurement, Trial
from graph import Graph, check_store
from jobs.import_text import ImportTrials
from programs import Programs
from reference import require

FEATURES = 100
MOST_FEATURE_ROWS = 1_000_000
MOST_EVENTS = 20_000_000


def run(graph: Graph, programs: Programs) -> Iterator[Contest]:
    if not importlib.util.find_spec("pyarrow"):
        print("\ntables: skipped, since this Python has no pyarrow")
        return
    yield from _edges(graph, programs)
    yield from _features(min(graph.vertex_count, MOST_FEATURE_ROWS), programs)
    yield from _growth(min(graph.edge_count, MOST_EVENTS), programs)


def _write_parquet(path: Path, columns: Any) -> Path:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(columns), path)
    return path


def _edges(graph: Graph, programs: Programs) -> Iterator[Contest]:
    import pyarrow.csv

    def write(path: Path) -> None:
        names = pyarrow.csv.ReadOptions(column_names=["source", "target"])
        tabs = pyarrow.csv.ParseOptions(delimiter="\t")
        _write_parquet(path, pyarrow.csv.read_csv(graph.plain_text, names, tabs))

    file, trials = graph.cached("edges.parquet", write), ImportTrials(graph, programs)
    duckdb = programs.worker(programs.python_peer("duckdb", "duckdb_import"))
    peers = {
        "the same from text": trials.ours(graph.plain_text),
        "DuckDB from Parquet, one direction": trials.worker(duckdb, parquet=file),
    }
    yield Contest("edges from Parquet", trials.ours(file), peers)
    pandas = programs.worker(programs.python_peer("pandas", "edgeloam_frame", tuned=False))
    yield Contest("edges from pandas", trials.worker(pandas, parquet=file), peers)
    pandas.close()


def _timed(programs: Programs, *arguments: object) -> float:
    start = time.perf_counter()
    programs.ours().run(*arguments, "--threads", programs.settings.threads)
    return time.perf_counter() - start


def _features(count: int, programs: Programs) -> Iterator[Contest]:
    import pyarrow

    scratch = programs.settings.scratch
    rows = np.random.default_rng(0).standard_normal((count, FEATURES), np.float32)
    np.save(scratch / "loops.npy", np.tile(np.arange(count), (2, 1)))
    np.save(scratch / "x.npy", rows)
    lists = pyarrow.FixedSizeListArray.from_arrays(rows.reshape(-1), FEATURES)

    def trial(file: Path, _run: int) -> Measurement:
        store = scratch / "one-column"
        programs.ours().run("import", store, scratch / "loops.npy")
        seconds = _timed(programs, "import-column", store, "x", file)
        last = programs.ours().run("gather", store, "x", "--ids", count - 1).split()[1:]
        require(np.array_equal(np.float32(last), rows[-1]), "the last row differs")  # type: ignore[arg-type]
        shutil.rmtree(store)
        return Measurement(seconds, rows.nbytes, {"seconds": seconds})

    peers: dict[str, Trial] = {"the same from .npy": partial(trial, scratch / "x.npy")}
    for form, columns in {
        "a list": {"x": lists},
        "columns": {f"x{place}": rows[:, place] for place in range(FEATURES)},
    }.items():
        file = _write_parquet(scratch / "x.parquet", columns)
        title = f"{count:,} rows of {FEATURES} float32 from Parquet, as {form}"
        yield Contest(title, partial(trial, file), peers, unit="MB/s")


def _growth(most: int, programs: Programs) -> Iterator[Contest]:
    """Events with a time, an amount and a category, among a tenth as many users with rows."""
    import pyarrow

    scratch, random = programs.settings.scratch, np.random.default_rng(0)
    budget = ("--memory", f"{programs.settings.memory}MiB")

    def words(count: int) -> Any:
        return pyarrow.array([f"kind {n}" for n in range(20)]).take(random.integers(20, size=count))

    def files_of(count: int) -> tuple[object, ...]:
        users = count // 10
        events = {
            "source": random.integers(users, size=count),
            "target": random.integers(users, size=count),
            "at": (1_700_000_000 + np.arange(count)).view("datetime64[s]"),
            "amount": random.random(count),
            "kind": words(count),
        }
        rows = {"id": random.permutation(users), "age": np.arange(users), "y": words(users)}
        vertices = _write_parquet(scratch / f"users-{count}.parquet", rows)
        return (_write_parquet(scratch / f"events-{count}.parquet", events), "--vertices", vertices)

    files = {count: files_of(count) for count in (most, most // 10, 10)}

    def trial(appends: bool, count: int, _run: int) -> Measurement:
        store = scratch / "events"
        load: Callable[..., float] = partial(_timed, programs, "import", store, *budget)
        seconds = load(*files[10 if appends else count], "--time", "at")
        seconds = load(*files[count], "--append") if appends else seconds
        check_store(programs, store, count // 10, count + 10 * appends)
        columns = json.loads(programs.ours().run("info", store, "--json"))["columns"]
        require(len(columns) == 4, f"it has {len(columns)} columns")
        shutil.rmtree(store)
        return Measurement(seconds, count, {"seconds": seconds})

    for appends in (False, True):
        yield Contest(
            f"{'append' if appends else 'import'} of {most:,} rows in {budget[1]}",
            partial(trial, appends, most),
            {"the same with a tenth of the rows": partial(trial, appends, most // 10)},
        )
