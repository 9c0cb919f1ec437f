"""What an operator's scripts rely on: JSON, exit statuses, a server's address, and its counters."""

import json
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import time
import urllib.error
import urllib.request
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

import edgeloam

PROGRAM = Path(edgeloam.__file__).parent / "bin/edgeloam"
ODD_ID = 'a "b"\tc'


def run(line, status=0, input=None):
    done = subprocess.run(
        [PROGRAM, *shlex.split(line)], input=input, capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status in (1, 2, 5) else done.stdout


def as_json(line, **options):
    return json.loads(run(f"{line} --json", **options))


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("e.csv").write_text('source,target\nann,bob\nbob,cy\ncy,ann\nann,"a ""b""\tc"\n')
    Path("x.csv").write_text('id,height\nann,1.5\nbob,\ncy,2\n"a ""b""\tc",3\n')
    assert as_json("import g e.csv").items() >= {"vertices": 4, "edges": 4}.items()
    assert as_json("import-column g height x.csv --id-column id")["dtype"] == "float32"


def commands():
    return re.findall(r"^\.SS edgeloam \\&(\S+)", run("manual").replace("\\-", "-"), re.MULTILINE)


def test_each_command_that_prints_takes_json():
    silent = {"export", "stream", "generate", "manual", "completion"}
    assert {name for name in commands() if "--json" not in run(f"{name} --help")} == silent
    assert [one["use"] for one in as_json("import h e.csv --dry-run")] == [
        "the source",
        "the target",
    ]
    assert as_json("create h")["vertices"] == 0
    assert as_json("neighbors g ann") == [ODD_ID, "bob"]
    assert as_json("walk g --seeds bob --steps 2") == ["bob", "cy", "ann"]
    rows = map(json.loads, run("gather g height --ids ann,bob --json").splitlines())
    assert [(row["id"], row["columns"]["height"]) for row in rows] == [("ann", 1.5), ("bob", None)]
    assert as_json("tag g 'first one'") == {"name": "first one", "commit": 1}
    assert as_json("tag g") == [{"name": "first one", "commit": 1}]
    applied = as_json("apply g -", input="+ ann dee\n")
    assert applied == {"commit": 2, "edits": 1, "vertex_change": 1, "edge_change": 1}
    assert as_json("compact g")["edits"] > 0
    assert as_json("alter g rename column height new-name=tall") == {"commit": 3}
    assert as_json("retain g 2min") == {"retention_seconds": 120}
    assert as_json("backup g copy").items() >= {"commit": 3, "edges": 5}.items()
    assert as_json("restore g --tag 'first one'") == {"commit": 4}
    assert as_json("restore g --from copy") == {"commit": 3, "vertices": 5, "edges": 5}
    assert as_json("promote g") == {"commit": 3, "was_follower": False}
    assert len(as_json("shard g s --shards 2")["bytes"]) == 2
    assert as_json("verify g") == {"sound": True, "damaged": []}
    assert as_json("repair g") == {"sound": True, "mended": [], "lost": []}


def test_damaged_and_busy_have_statuses_of_their_own():
    with edgeloam.open("g", write=True):
        assert "already has a writer" in run("compact g", 5)
    for segment in Path("g/segments").iterdir():
        segment.unlink()
    assert len(as_json("verify g", status=4)["damaged"]) >= 3
    assert as_json("repair g", status=4)["lost"]
    run("pagerank g", 4)
    assert "no store" in run("pagerank nothing", 1)


def test_info_shows_what_it_can_of_a_damaged_store():
    edgeloam.create("h", [[0, 1], [1, 2]], vertex_count=3)
    for segment in Path("h/segments").iterdir():
        segment.write_bytes(b"?" * 8192 + segment.read_bytes()[8192:])
    assert as_json("info h", status=4)["edges"] == 2


def test_info_spells_out_what_a_terminal_would_obey():
    run("create h --edge-type 'a\x1b[2J:to\x07:b'")
    assert "a\\x1b[2J" in (text := run("info h"))
    assert text.replace("\n", "").isprintable()


def test_a_time_is_the_imported_number_in_alter_and_in_changes():
    run("create h --edge-type a:timed:a --has-times --time-digits 6")
    run("apply h -", input="alter add edge-type plain\n+ 1 2 type=plain\n")
    run("alter h convert edge-type plain has-times time=1.5")
    run("apply h -", input="+ 1 2 type=plain time=1700000000000.000001\n")
    assert '"time":1700000000000.000001}' in run("changes h --after-commit 3")
    assert run("export h - --type plain --edge-data").split()[2] == "1.5"


def test_what_would_be_a_wrong_graph_is_refused():
    Path("buys.csv").write_text("source,target,ts\n7,7,1\n")
    Path("sees.csv").write_text("source,target,timestamp\n7,7,2\n")
    line = "import h --edges user:buys:item=buys.csv --edges user:sees:user=sees.csv --time ts"
    assert "but there is" in run(line, 1)
    run(f"{line} --time sees=timestamp")
    assert "could not be told apart" in run("export h -", 1)
    assert run("export h - --edge-data").split() == ["7", "7", "buys", "1", "7", "7", "sees", "2"]


@pytest.mark.parametrize(
    "line",
    [
        "neighbors DB ann",
        "sample DB --all --fanout 2,2 --columns height --json",
        "walk DB --all --steps 4",
        "gather DB height --all --shuffle",
        "pagerank DB --output - --top 0",
        "local-pagerank DB --ids ann --top 0",
        "export DB - --format csv",
    ],
)
def test_a_servers_address_gives_what_its_folder_does(serve, line):
    expected = run(line.replace("DB", "g"))
    assert "bob" in expected
    assert run(line.replace("DB", serve("g").address)) == expected


def test_a_boolean_is_one_in_json():
    Path("ok.csv").write_text("id,ok\nann,true\nbob,false\ncy,\n")
    run("import h e.csv --vertices ok.csv")
    for flag, expected in (("", "[true, false, null]"), ("--raw", "[1, 0, 0]")):
        rows = map(json.loads, run(f"gather h ok --ids ann,bob,cy --json {flag}").splitlines())
        assert json.dumps([row["columns"]["ok"] for row in rows]) == expected


@pytest.mark.parametrize("command", ["apply g edits", "import g e.csv --append"])
def test_a_request_that_comes_again_is_said_to(command):
    Path("edits").write_text("+ ann dee\n")
    line = [PROGRAM, *command.split(), "--request-id", "one"]
    first, second = (subprocess.run(line, capture_output=True, check=True).stderr for _ in "12")
    assert b"nothing is left to do" in second
    assert b"nothing is left to do" not in first


def test_an_append_among_several_types_names_its_flag():
    run("import h --edges a:r:b=e.csv --edges b:s:a=e.csv")
    assert "--edges SOURCE_TYPE" in run("import h e.csv --append", 2)


def test_a_command_that_needs_the_folder_says_so():
    for line in ("verify", "repair", "components", "create", "serve"):
        assert "needs the store's folder" in run(f"{line} 127.0.0.1:1", 1)
    assert "needs the store's folder" in run("import 127.0.0.1:1 e.csv --append", 1)
    for folder in ("./run:1", "g-2024-01-31T09:00:00"):
        assert as_json(f"import {folder} e.csv")["edges"] == 4


def test_a_live_store_is_backed_up_through_its_server(serve):
    address = serve("g", "--max-result", "8KiB").address
    run(f"apply {address} - --request-id one", input="+ ann dee\n")
    run(f"tag {address} before")
    assert as_json(f"backup {address} copy")["commit"] == 2
    run(f"apply {address} -", input="-v bob\n")
    second = as_json(f"backup {address} copy --incremental")
    assert (second["commit"], second["bytes_copied"]) == (3, 0)
    run(f"compact {address}")
    assert as_json(f"backup {address} copy --incremental")["bytes_copied"] > 0
    run(f"backup {address} earlier --tag before")
    for copy, flags in (("copy", ""), ("earlier", "--tag before")):
        run(f"verify {copy}")
        assert not any(one.stat().st_mode & 0o77 for one in (Path(copy), *Path(copy).rglob("*")))
        assert as_json(f"info {copy}")["follows"] == ""
        assert run(f"export {copy} -") == run(f"export g - {flags}")
        assert as_json(f"apply {copy} - --request-id one", input="+ ann dee\n")["commit"] == 2
    assert "already holds a store" in run(f"backup {address} copy", 1)


def scrape(address, scheme="http", token=None, path="metrics", **tls):
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(**tls)
    )
    opener.addheaders = [("Authorization", f"Bearer {token}")] if token else []
    with opener.open(f"{scheme}://{address}/{path}", timeout=30) as answer:
        families = text_string_to_metric_families(answer.read().decode())
    return {
        (one.name.removeprefix("edgeloam_"), *one.labels.values()): one.value
        for family in families
        for one in family.samples
    }


def test_prometheus_gets_the_librarys_counters(serve):
    primary = serve("g", "--memory", "64MiB")
    follower = serve("f", "--follow", primary.address)
    database = edgeloam.connect(primary.address)
    for name in ("dee", "eve"):
        database.commit(edgeloam.WriteBatch().add_edge("ann", name))
    with pytest.raises(edgeloam.NotFoundError):
        database.commit(edgeloam.WriteBatch().set_rows("width", ["ann"], [1.0]))
    found, stats = scrape(primary.address), database.stats()
    (commits,) = stats.calls
    assert (commits.name, commits.requests, commits.failures) == ("commit", 3, 1)
    assert found["store_call_seconds_count", "commit"] == 3
    assert found["store_call_seconds_sum", "commit"] == commits.total_seconds
    assert found["store_call_failures_total", "commit"] == 1
    assert found["commit",] == stats.commit == 3
    assert found["memory_bytes", "pending"] > 0 < found["pending_edits",]
    assert (found["budget_bytes",], found["followers",]) == (64 << 20, 1)
    assert ("cache_misses_total", "pages") in found
    database.compact()
    assert as_json(f"status {primary.address}")["store"]["calls"]["compact"]["requests"] == 1

    for _ in range(300):
        if (found := scrape(follower.address))["commit",] == 3:
            break
        time.sleep(0.1)
    assert found["store_call_seconds_count", "replicate"] >= 1
    primary.process.kill()
    primary.process.wait()
    time.sleep(1)
    assert scrape(follower.address)["behind_seconds",] >= 0.9


def test_the_counters_outlast_the_store(serve):
    address = serve("g", "--read-only").address
    shutil.rmtree("g")
    assert scrape(address)["commit",] == 1


def test_the_counters_need_what_a_client_needs(serve):
    Path("token").write_text(token := "0123456789abcdef")
    line = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    names = ("-addext", "subjectAltName=IP:127.0.0.1")
    subprocess.run([*line.split(), *names], check=True, capture_output=True)
    flags = ("--read-token-file", "token", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
    address, context = serve("g", *flags).address, ssl.create_default_context(cafile="cert.pem")
    assert scrape(address, "https", token, context=context)["commit",] == 1
    for given, path, code in ((None, "metrics", 403), ("x" * 16, "metrics", 403), (token, "", 404)):
        with pytest.raises(urllib.error.HTTPError, match=str(code)):
            scrape(address, "https", given, path, context=context)

    host, port = serve("g", "--read-only").address.split(":")
    for request in (b"GET /metrics HTTP/1.1\r\nLong: " + b"x" * 20_000, b"GET \0\r\n\r\n"):
        with socket.create_connection((host, int(port)), timeout=30) as client:
            client.sendall(request)
            assert client.recv(100) == b""


def test_info_counts_degrees_and_names_a_budget_that_keeps_an_epoch_in_memory():
    random = np.random.default_rng(0)
    ends = (random.random((2, 1_500_000)) ** 3 * 200_000).astype(int)
    edgeloam.create("big", ends, vertex_count=200_000, columns={"x": np.ones((200_000, 40), "f4")})
    info = as_json("info big")
    (type,) = info["edge_types"]
    for direction, own in zip(("out", "in"), ends, strict=True):
        expected = Counter(int(one).bit_length() for one in np.bincount(own, minlength=200_000))
        found = Counter({row["to"].bit_length(): row[direction] for row in type["degrees"]})
        assert +found == expected

    def reads(memory, batch_size):
        database = edgeloam.open("big", memory=memory, threads=2)
        for _ in database.snapshot().sample_epoch(
            range(4000), [15, 10, 5], columns=["x"], batch_size=batch_size
        ):
            pass
        return sum(cache.misses for cache in database.cache_stats())

    assert reads(info["epoch_memory_bytes"], 1024) == 0 < reads("32MiB", 64)

    edgeloam.create("wide", [range(0, 9_000_000, 9), [0] * 1_000_000], vertex_count=9_000_000)
    (type,) = as_json("info wide")["edge_types"]
    assert type["degrees_are_estimates"]
    assert type["degrees"][1]["out"] == pytest.approx(1_000_000, rel=0.01)


def test_the_man_page_is_sound_and_has_every_flag():
    page = run("manual").replace("\\-", "-").replace("\\&", "")
    for name, section in zip(commands(), page.split(".SS ")[1:], strict=True):
        flags = set(re.findall(r"^ {2,12}(--[\w-]+)", run(f"{name} --help"), re.MULTILINE))
        assert flags <= set(re.findall(r"\\fB(--[\w-]+)", section))
    if not shutil.which("mandoc"):
        pytest.skip("there is no mandoc to read it")
    lint = subprocess.run(["mandoc", "-Tlint", "-Werror"], input=run("manual"), text=True)
    assert lint.returncode == 0


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("comp", "compact completion components"), ("restore g --fr", "--from"),
     ("sample g --direction i", "in")],
)  # fmt: skip
def test_a_shell_completes(shell, typed, offered):
    if not shutil.which(shell):
        pytest.skip(f"there is no {shell}")
    words = f"COMP_WORDS=(edgeloam {typed}) COMP_CWORD={len(typed.split())}"
    ask = f'{words}; _edgeloam; printf "%s\\n" "${{COMPREPLY[@]}}"'
    before, after = {
        "bash": ("", ask),
        "zsh": ("autoload -U compinit; compinit -uD\n", f"setopt KSH_ARRAYS; {ask}"),
        "fish": ("", f"complete --do-complete 'edgeloam {typed}'"),
    }[shell]
    script = before + run(f"completion {shell}") + after
    found = subprocess.run([shell, "-c", script], capture_output=True, text=True, check=True).stdout
    offers = sorted(line.split()[0] for line in found.splitlines())
    # zsh itself keeps those that start as the word does.
    assert [one for one in offers if one.startswith(typed.split()[-1])] == offered.split()
