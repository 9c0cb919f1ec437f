"""Other threads, other processes, and Ctrl-C."""

import multiprocessing
import os
import pickle
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import edgeloam
from edgeloam import WriteBatch
from plain import random_edges

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def describe(graph):
    batch = graph.sample(np.arange(20), [3, 3], columns=["x"])
    return graph.key, graph.edge_count(), batch.vertices.tolist(), batch.column("x").tolist()


def in_child(method, work, *arguments):
    context = multiprocessing.get_context(method)
    results = context.Queue()
    child = context.Process(target=report, args=(results, work, *arguments), daemon=True)
    child.start()
    result = results.get(timeout=120)
    child.join()
    assert child.exitcode == 0
    return result


def report(results, work, *arguments):
    try:
        results.put(work(*arguments))
    except Exception as error:
        results.put(error)


def describe_with_files(graph):
    return describe(graph), [
        line.split() for line in Path("/proc/self/maps").read_text().splitlines()
    ]


@pytest.fixture
def database(create):
    return create(random_edges(), columns={"x": np.arange(200.0)}, write=True)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_child_gets_the_same_snapshot_of_a_store_that_moves_on(database, method):
    database.commit(WriteBatch().add_edge(0, 1))
    database.publish()
    graph = edgeloam.open(database.path).snapshot()
    database.commit(WriteBatch().remove_vertices(99))
    database.import_column("x", np.zeros(200))
    running = graph.sample_epoch(np.tile(graph.vertices(), 1000), [5, 5])

    described, maps = in_child(method, describe_with_files, graph)
    assert described == describe(graph) != describe(database.snapshot())
    shared = [
        fields[1] for fields in maps if fields[-1].startswith(str(database.path / "segments"))
    ]
    assert set(shared) == {"r--s"}
    assert sum(1 for _ in running) == len(running)


def test_a_writers_snapshot_is_published_as_it_is_pickled(database):
    database.commit(WriteBatch().add_edge(0, 1))
    graph = database.snapshot()
    database.commit(WriteBatch().add_edge(0, 2))
    pickled = pickle.dumps(graph)
    database.compact()
    assert describe(pickle.loads(pickled)) == describe(graph)
    del graph
    database.compact()
    with pytest.raises(KeyError, match="compacted away"):
        pickle.loads(pickled)


def try_to_write(database):
    assert database.snapshot().edge_count() == 2000
    database.commit(WriteBatch().add_edge(0, 1))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_reads_its_parents_store_and_leaves_the_writer_alone(database, method):
    assert "only to read" in str(in_child(method, try_to_write, database))
    with pytest.raises(BlockingIOError):
        edgeloam.open(database.path, write=True)
    assert database.commit(WriteBatch().add_edge(0, 1)) == 1


def test_a_forked_child_does_not_keep_a_closed_store_busy(database):
    context = multiprocessing.get_context("fork")
    done = context.Event()
    child = context.Process(target=done.wait, daemon=True)
    child.start()
    database.close()
    assert edgeloam.open(database.path, write=True).commit(WriteBatch().add_edge(0, 1)) == 1
    done.set()


def test_an_epoch_stays_in_its_process(database):
    epoch = database.snapshot().sample_epoch(np.arange(200), [2], batch_size=1)
    assert "begin one in the worker" in str(in_child("fork", next, epoch))


def test_threads_share_an_epoch(database):
    epoch = database.snapshot().sample_epoch(np.arange(200), [2], batch_size=1)
    seeds = []
    threads = [
        threading.Thread(target=lambda: seeds.extend(b.vertices[0] for b in epoch))
        for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(seeds) == list(range(200))


def test_ctrl_c_stops_pagerank_after_some_progress(database):
    stages = []

    def interrupt(stage, done, total):
        stages.append((stage, 0 < done < total))
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        database.snapshot().pagerank(iterations=2**31 - 1, progress=interrupt)
    assert stages == [("ranking", True)]
    assert "edgeloam" not in [thread.name for thread in threading.enumerate()]


def test_an_import_frees_the_interpreter_and_leaves_nothing_after_ctrl_c(tmp_path, capsys):
    os.mkfifo(pipe := tmp_path / "pipe")
    stopped = threading.Event()

    def feed_and_interrupt():
        with pipe.open("w") as file:
            file.write("1 2\n" * 3_000_000)  # It gets through only while the import reads.
            os.kill(os.getpid(), signal.SIGINT)
            stopped.wait()

    threading.Thread(target=feed_and_interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        edgeloam.create(tmp_path / "store", pipe)
    stopped.set()
    assert list(tmp_path.iterdir()) == [pipe]
    assert capsys.readouterr().err == ""


def test_progress_can_be_shown(database, capsys):
    database.snapshot().pagerank(iterations=4, progress=True)
    assert "ranking: " in capsys.readouterr().err
