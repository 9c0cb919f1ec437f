"""Every feature at once, in seeded combinations, against the plain sampler.

Weighted and timed edges of one type or several; features of vertices and edges; pending edits that
came through a server; a small budget; each device; and the store here, behind a server, or behind
two. Links, bidirectional subgraphs and ranks are compared with the CPU's in memory, which the C++
tests hold to the reference.
"""

import itertools
import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import edgeloam
from serving import servers

COUNTS = {"item": 9_000, "user": 12_000}
TYPES = [("user", "buys", "item"), ("user", "knows", "user"), ("item", "sold", "user")]
KNOWS = TYPES[1]
EDGES = 480_000
REFERENCE = Path(edgeloam.__file__).parent / "bin" / "edgeloam_plain_sample"


def random_edges(random, type, count, first_id):
    """Rows of source, target, weight, time and id. Low indices are hubs."""
    ends = [(random.random(count) ** 3 * COUNTS[type[end]]).astype(int) for end in (0, 2)]
    values = [random.integers(8, size=count), random.integers(1000, size=count)]
    return np.column_stack([*ends, *values, first_id + np.arange(count)])


def edge_rows(ids):
    return np.column_stack([ids, -ids]).astype(np.int32)


@pytest.fixture(scope="module", params=[TYPES, [KNOWS]], ids=["typed", "plain"])
def world(request, tmp_path_factory):
    """A store with edits pending, its edges by type, and its users' rows."""
    path, random = tmp_path_factory.mktemp("together") / "store", np.random.default_rng(0)
    each = EDGES // len(request.param)
    edges = {type: random_edges(random, type, each, 0) for type in request.param}
    counts = {name: COUNTS[name] for name in sorted({type[0] for type in edges})}
    x = random.random((COUNTS["user"], 512), np.float32)
    options = {
        name: {type: rows[:, place] for type, rows in edges.items()}
        for name, place in (("weight", 2), ("time", 3))
    }
    ends = {type: (rows[:, 0], rows[:, 1]) for type, rows in edges.items()}
    sizes = {"chunk_size": "64KiB", "partition_size": "1MiB"}
    with edgeloam.create(
        path, ends, vertex_count=counts, edge_ids=True, write=True, **options, **sizes
    ) as store:
        store.import_column("x", x, type="user")
        store.import_column("mark", edge_rows(np.arange(each)), type=KNOWS, of_edges=True)

    batch = edgeloam.WriteBatch()
    for type, rows in edges.items():
        gone, new = rows[:200], random_edges(random, type, 300, each)
        batch.remove_edges(gone[:, 0], gone[:, 1], type)
        batch.add_edges(new[:, 0], new[:, 1], type, weights=new[:, 2], times=new[:, 3])
        pair = [1 << 20, 1]
        edges[type] = np.vstack([rows[~np.isin(rows[:, :2] @ pair, gone[:, :2] @ pair)], new])
    x[:100] *= -1
    new_ids = each + np.arange(300)
    batch.set_rows("x", np.arange(100), x[:100], "user")
    batch.set_rows("mark", new_ids, edge_rows(new_ids), KNOWS)
    with servers() as serve:
        writer = edgeloam.connect(serve(path).address)
        writer.commit(batch)
        writer.publish()
    assert edgeloam.open(path).info().pending_edits > 0
    return SimpleNamespace(path=path, edges=edges, x=x, names=list(counts))


def random_request(random, names, device):
    def chance():
        return bool(random.random() < 0.3)

    type, latest = int(random.integers(len(names))), chance()
    return {
        "type": type,
        "seeds": random.integers(COUNTS[names[type]], size=12).tolist(),
        "times": random.integers(1000, size=12).tolist() if chance() else None,
        "fanouts": random.integers(1, 5, size=random.integers(1, 3)).tolist(),
        "options": {
            "direction": str(random.choice(["in", "out"])),
            "latest": latest,
            "replace": chance() and not latest,
            "weighted": (chance() or chance()) and not latest,
            "before": int(random.integers(1000)) if chance() else None,
            "disjoint": chance(),
            "subgraph": "induced" if chance() and device != "gpu" else "directed",
            "random_seed": int(random.integers(1 << 62)),
        },
    }


def plain_samples(world, requests):
    edges, names = world.edges, world.names
    types = [
        {
            "relation": relation,
            "source_type": names.index(source),
            "target_type": names.index(target),
            "edges": edges[source, relation, target].tolist(),
        }
        for source, relation, target in edges
    ]
    given = json.dumps({"vertex_types": names, "edge_types": types, "requests": requests})
    return json.loads(subprocess.check_output([REFERENCE], input=given, text=True))


def link_batches(graph, world, request, device, exclude_links):
    links = world.edges[KNOWS][request["seeds"]]
    options = request["options"]
    if options["subgraph"] == "induced":
        options = options | {"subgraph": "bidirectional"}
    epoch = graph.sample_links(
        *links[:, :2].T,
        request["fanouts"],
        KNOWS,
        times=request["times"],
        negatives=1,
        exclude_links=exclude_links,
        batch_size=8,
        columns=["x"],
        device=device,
        **options,
    )
    fields = ("vertices", "neighbors", "expanded", "link_sources", "link_targets")
    return [
        [batch.column("x").tobytes(), *(getattr(batch, name).tolist() for name in fields)]
        for batch in epoch
    ]


@pytest.mark.parametrize("device", ["cpu", "smartssd-sim", "smartssd-rtl", "gpu"])
def test_combinations_equal_the_reference(world, serve, device):
    if not any(
        one.available and one.device.split(":")[0] == device for one in edgeloam.list_devices()
    ):
        pytest.skip(f"there is no {device}")
    if not REFERENCE.exists():
        pytest.skip(f"there is no {REFERENCE}, which a build with tests has")
    path, in_memory = world.path, edgeloam.open(world.path).snapshot()
    random, asked, answers = np.random.default_rng(list(device.encode())), [], []
    # Cards need buffers, and a GPU its lists.
    small = {"cpu": "8MiB", "gpu": "40MiB"}.get(device, "22MiB")
    for memory, replicas in itertools.product([None, small], [0, 1, 2]):
        flags = ["--read-only", "--threads=2", *([f"--memory={memory}"] if memory else [])]
        addresses = [serve(path, *flags).address for _ in range(replicas)]
        store = (
            edgeloam.connect(addresses)
            if replicas
            else edgeloam.open(path, threads=2, memory=memory)
        )
        graph = store.snapshot()
        assert [type.name for type in graph.schema.edge_types] == list(world.edges)
        for _ in range(1 if device == "smartssd-rtl" else 4):
            request = random_request(random, world.names, device)
            epoch = graph.sample_epoch(
                request["seeds"],
                request["fanouts"],
                world.names[request["type"]],
                times=request["times"],
                batch_size=5,
                shuffle=True,
                edge_ids=True,
                columns=["x", "mark"],
                device=device,
                **request["options"],
            )
            for batch in epoch:
                own = {
                    name: request[name] and [request[name][i] for i in batch.positions]
                    for name in ("seeds", "times")
                }
                asked.append(request | own | {"batch": batch.batch})
                answers.append(batch)
            assert epoch.stats().device.split(":")[0] == device
        if device != "smartssd-rtl":
            exclude_links = device != "gpu"
            links = link_batches(graph, world, request, device, exclude_links)
            assert links == link_batches(in_memory, world, request, "cpu", exclude_links), request
        if device in ("cpu", "gpu"):
            ranks = graph.pagerank(weighted=True, iterations=5, device=device)
            exact = in_memory.pagerank(weighted=True, iterations=5, device="cpu")
            assert np.array_equal(ranks.scores, exact.scores)
        misses = {cache.name: cache.misses for cache in store.cache_stats()}
        assert device == "gpu" or (misses["rows"] > 0) == bool(memory)
        assert device != "cpu" or (misses["pages"] > 0) == bool(memory)

    for request, batch, expected in zip(asked, answers, plain_samples(world, asked), strict=True):
        assert {name: getattr(batch, name).tolist() for name in expected} == expected, request
        users = batch.vertices[batch.vertex_type_starts[1] if len(world.names) > 1 else 0 :]
        assert np.array_equal(batch.column("x"), world.x[users])
        knows = list(world.edges).index(KNOWS)
        ids = batch.edge_ids[slice(*batch.edge_type_starts[knows : knows + 2])]
        assert np.array_equal(batch.column("mark"), edge_rows(ids.astype(np.int64)))
