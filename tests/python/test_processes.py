"""Other threads, other processes, and Ctrl-C."""

import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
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


def test_a_writers_snapshot_is_found_for_as_long_as_it_is_held(database):
    database.commit(WriteBatch().add_edge(0, 1))
    graph = database.snapshot()
    database.commit(WriteBatch().add_edge(0, 2))
    database.compact()
    pickled = pickle.dumps(graph)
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


def edge_count(database):
    return database.snapshot().edge_count()


def test_a_child_stays_with_its_parents_store(database, tmp_path):
    pickled = pickle.dumps(database)
    database.path.rename(moved := tmp_path / "moved")
    assert in_child("fork", edge_count, database) == 2000
    edgeloam.open(moved).backup(database.path)
    assert "replaced" in str(in_child("fork", edge_count, database))
    with pytest.raises(edgeloam.NotFoundError, match="replaced"):
        pickle.loads(pickled)
    shutil.rmtree(moved)


def test_a_pickle_needs_all_that_its_database_had_seen(database, tmp_path):
    shutil.copytree(database.path, older := tmp_path / "older")
    database.commit(WriteBatch().add_edge(0, 1))
    pickles = [pickle.dumps(database)]
    database.close()
    pickles.append(pickle.dumps(database))
    shutil.rmtree(database.path)
    older.rename(database.path)
    for pickled in pickles:
        with pytest.raises(edgeloam.NotFoundError, match="older copy"):
            pickle.loads(pickled)


DAEMON = """
import sys, threading, edgeloam
path, address = sys.argv[1:]
graph, writer = edgeloam.open(path).snapshot(), edgeloam.open(path, write=True)
remote, running = edgeloam.connect(address), threading.Semaphore(0)
def repeat(work):
    while True:
        work()
        running.release()
def fail():
    try:
        graph.index_of("nobody")
    except KeyError:
        pass
works = [
    lambda: list(graph.sample_epoch(graph.vertices(), [9, 9])),
    lambda: writer.commit(edgeloam.WriteBatch().add_edge(1, 2)) and writer.compact(),
    lambda: edgeloam.open(path).info(),
    lambda: remote.snapshot().pagerank(),
    fail,
]
for work in works:
    threading.Thread(target=repeat, args=[work], daemon=True).start()
for _ in range(200):
    running.acquire()
"""


def test_a_script_exits_cleanly_beside_daemon_threads(database, serve):
    database.close()
    address = serve(database.path, "--read-only").address
    for _ in range(8):
        done = subprocess.run([sys.executable, "-c", DAEMON, database.path, address], timeout=120)
        assert done.returncode == 0
    assert edgeloam.verify(database.path) == []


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
