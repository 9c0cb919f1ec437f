"""`edgeloam serve` as a process, with our client and with one that Thrift's compiler generates."""

import contextlib
import importlib
import itertools
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from thrift.protocol import TBinaryProtocol
from thrift.transport import TSocket, TTransport

import edgeloam
from plain import random_edges, stored_pairs

IDL = Path(__file__).parents[2] / "engine" / "service" / "edgeloam.thrift"
X = np.random.default_rng(1).random((200, 8), np.float32)
ARRAYS = ("vertices", "neighbors", "expanded", "positions")


@pytest.fixture
def store(create):
    return create(random_edges(), columns={"x": X})


@pytest.fixture(scope="module")
def rpc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    subprocess.run(["thrift", "--gen", "py", "-out", folder, IDL], check=True)
    sys.path.append(str(folder))
    return importlib.import_module("edgeloam_rpc.Store")


def stock_client(rpc, server):
    host, port = server.address.split(":")
    transport = TTransport.TFramedTransport(TSocket.TSocket(host, int(port)))
    transport.open()
    return rpc.Client(TBinaryProtocol.TBinaryProtocol(transport))


def epoch_of(graph):
    return graph.sample_epoch(
        range(200), [5, 3], batch_size=4, shuffle=True, columns=["x"], random_seed=3
    )


def contents(batch):
    return [getattr(batch, name).astype("<u4").tobytes() for name in ARRAYS] + [
        batch.column("x").tobytes()
    ]


def all_contents(graph):
    return list(map(contents, epoch_of(graph)))


def status(server):
    command = [sys.executable, "-m", "edgeloam", "status", server.address, "--json"]
    return json.loads(subprocess.check_output(command))


def wait_until(condition):
    while not condition():
        time.sleep(0.01)


def test_a_stock_client_gets_the_same_bytes(store, serve, rpc):
    client, graph = stock_client(rpc, serve(store.path)), store.snapshot()
    lease = client.pin(rpc.PinRequest()).lease
    seeds = rpc.Seeds(vertices=np.arange(200, dtype="<u4").tobytes())
    options = rpc.SampleOptions(fanouts=[5, 3], columns=["x"], random_seed=3)

    def received(batch):
        runs = (np.frombuffer(one, "<u4") for one in (batch.expanded.values, batch.expanded.counts))
        batch.expanded = np.repeat(*runs).tobytes()
        return [getattr(batch, name) for name in ARRAYS] + [batch.columns.bytes]

    one = client.sample(rpc.SampleRequest(lease, seeds, options, batch=7))
    assert received(one) == contents(
        graph.sample(range(200), [5, 3], batch=7, columns=["x"], random_seed=3)
    )
    batching = rpc.BatchOptions(batch_size=4, shuffle=True)
    count = client.begin_epoch(rpc.EpochRequest(lease, seeds, None, options, batching)).batch_count
    for _ in range(count):
        client.send_next_batch(rpc.Nothing())
    assert [received(client.recv_next_batch().subgraph) for _ in range(count)] == all_contents(
        graph
    )
    assert client.pagerank(rpc.PageRankRequest(lease)).scores == graph.pagerank().scores.tobytes()

    client.release(rpc.LeaseList(np.int64(lease).tobytes()))
    with pytest.raises(rpc.Failure) as raised:
        client.sample(rpc.SampleRequest(lease, seeds, options))
    assert raised.value.code == rpc.ErrorCode.LEASE_EXPIRED


def test_the_server_has_every_call_of_the_idl(store, serve, rpc):
    server = serve(store.path)
    client, calls = stock_client(rpc, server), [name for name in vars(rpc.Iface) if name[0] != "_"]
    for name in calls:
        with contextlib.suppress(rpc.Failure):  # An unknown call would raise another kind.
            getattr(client, name)(None)
    assert [call.name for call in client.stats(None).calls] == sorted(calls)


def test_a_write_that_is_sent_again_after_a_kill_applies_once(store, serve, rpc):
    edits = rpc.Edits(kinds=bytes([0]), ids=rpc.Ids(np.array([500, 501], "<i8").tobytes()))
    for compacts in (False, True, False):
        server = serve(store.path)
        client = stock_client(rpc, server)
        assert client.commit(rpc.CommitRequest(edits, b"first")).commit_number == 1
        assert client.info(None).edges == 2001
        if compacts:
            client.compact(None)
        server.process.kill()
        server.process.wait()


def test_a_server_killed_during_writes_loses_none_and_repeats_none(create, serve):
    path, acknowledged = create(([0], [1])).path, []
    server, done = serve(path), threading.Event()

    def write(source):
        client = edgeloam.connect(server.address, timeout=60)
        for target in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            client.commit(edgeloam.WriteBatch().add_edge(source, target).add_edge(-source, target))
            acknowledged.extend([(source, target), (-source, target)])

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, source) for source in (1, 2, 3)]
        try:
            for _ in range(8):
                enough = len(acknowledged) + 100
                wait_until(lambda: len(acknowledged) > enough or any(w.done() for w in writers))  # noqa: B023
                server.process.kill()
                server.process.wait()
                server = serve(path, "--listen", server.address)
        finally:
            done.set()
    for writer in writers:
        writer.result()
    server.process.kill()
    server.process.wait()
    assert stored_pairs(edgeloam.open(path).snapshot()) == sorted([(0, 1), *acknowledged])


@pytest.mark.parametrize("loss", [signal.SIGKILL, signal.SIGSTOP])
def test_an_epoch_survives_the_loss_of_a_replica(store, create, serve, loss):
    twin = create(random_edges(), columns={"x": X})
    servers = [serve(one.path, "--read-only") for one in (store, twin)]
    epoch = epoch_of(edgeloam.connect([one.address for one in servers], timeout=2).snapshot())
    batches = [contents(next(epoch)) for _ in range(5)]
    servers[0].process.send_signal(loss)
    with pytest.warns(edgeloam.Notice, match=f"the replica {servers[0].address} cannot be reached"):
        batches += map(contents, epoch)
    assert batches == all_contents(store.snapshot())


@pytest.mark.parametrize("loss", [signal.SIGKILL, signal.SIGSTOP])
def test_ctrl_c_ends_the_wait_for_a_server(store, serve, loss):
    server = serve(store.path)
    database = edgeloam.connect(server.address, timeout=86_400)
    graph = database.snapshot()
    epoch, rows = epoch_of(graph), graph.load_rows(["x"], batch_size=1)
    server.process.send_signal(loss)
    os.waitid(os.P_PID, server.process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    calls = [database.snapshot, lambda: graph.gather("x", [1]), lambda: epoch_of(graph)]
    for call in [*calls, lambda: list(epoch), lambda: list(rows)]:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            call()
    with pytest.raises(RuntimeError, match="was interrupted"):
        next(epoch)


def test_ctrl_c_during_a_commit_keeps_its_request_id(store, serve):
    server = serve(store.path)
    database, batch = edgeloam.connect(server.address, timeout=2), edgeloam.WriteBatch()
    server.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
    with pytest.raises(KeyboardInterrupt) as raised:
        threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
        database.commit(batch.add_edge(1, 2), request_id="seven")
    assert 'request id "seven"' in str(raised.value.__context__)


def test_all_edges_come_in_parts_that_fit(store, serve):
    server = serve(store.path, "--max-result=4KiB")
    edges = edgeloam.connect(server.address).snapshot().edge_index()
    assert np.array_equal(edges, store.snapshot().edge_index())


def test_a_dead_client_frees_its_snapshot(store, serve):
    server = serve(store.path, "--idle-timeout=1")
    script = (
        f"import edgeloam, os; graph = edgeloam.connect('{server.address}').snapshot(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert "its lease expired" in server.process.stderr.readline()
    report = status(server)
    assert (report["leases"], report["calls"]["pin"]["requests"]) == (0, 1)
    assert report["caches"]["snapshots"] == {"hits": 0, "misses": 1}


def test_sigterm_answers_what_has_arrived_and_closes_the_store(store, serve, rpc):
    server = serve(store.path)
    client = stock_client(rpc, server)
    client.send_pagerank(rpc.PageRankRequest(client.pin(None).lease, iterations=50_000))
    edgeloam.connect(server.address).commit(edgeloam.WriteBatch().add_edge(1, 2))
    server.process.terminate()
    assert client.recv_pagerank().iterations == 50_000
    assert server.process.wait() == 0
    assert "pagerank" in server.process.stderr.read()
    assert (store.info().edges, store.info().unpublished_commits) == (2001, 0)


def send_contents(graph, database, pipe):
    pipe.send((all_contents(graph), database.commit(edgeloam.WriteBatch().add_edge(1, 2))))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes_get_connections_of_their_own(store, serve, tmp_path, method):
    (tmp_path / "token").write_text(os.urandom(16).hex())
    server = serve(store.path, "--token-file", tmp_path / "token")
    with pytest.raises(PermissionError, match="give token_file="):
        edgeloam.connect(server.address)
    database = edgeloam.connect(server.address, token_file=tmp_path / "token")
    graph, expected = database.snapshot(), all_contents(store.snapshot())
    assert (tmp_path / "token").read_bytes() not in pickle.dumps(graph)
    database.commit(edgeloam.WriteBatch().remove_vertices(0))
    database.compact()

    context = multiprocessing.get_context(method)
    ours, theirs = context.Pipe()
    child = context.Process(target=send_contents, args=(graph, database, theirs))
    child.start()
    theirs.close()
    assert ours.recv() == (expected, 2)
    child.join()
    assert all_contents(graph) == expected


def test_what_is_for_the_servers_own_host_says_so(store, serve):
    server = serve(store.path)
    database = edgeloam.connect(server.address)
    for call in (
        lambda: database.import_column("y", X),
        lambda: database.path,
    ):
        with pytest.raises(NotImplementedError, match="this host"):
            call()
    server.process.terminate()
    server.process.wait()
    with pytest.raises(ConnectionError, match=f"{server.address} cannot be reached"):
        edgeloam.connect(server.address)
