"""installed.py MODULE...: imports those in order, then uses the package and its command."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

modules = {name: importlib.import_module(name) for name in sys.argv[1:]}
edgeloam = modules["edgeloam"]
assert Path(edgeloam.__file__).is_relative_to(sys.prefix), edgeloam.__file__

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    (folder / "edges.csv").write_text("source,target\na,b\na,c\nb,c\nb,d\n")
    graph = edgeloam.create(folder / "store", folder / "edges.csv").snapshot()
    assert graph.pagerank().scores.round(4).tolist() == [0.165, 0.2351, 0.335, 0.2649]
    assert graph.sample([graph.index_of("c")], [2]).vertices.tolist() == [2, 0, 1]

    command = Path(sys.executable).with_name("edgeloam")
    subprocess.run([command, "export", folder / "store", folder / "edges.parquet"], check=True)
    assert edgeloam.create(folder / "again", folder / "edges.parquet").info().edges == 4
    if parquet := modules.get("pyarrow.parquet"):
        assert (
            edgeloam.create(folder / "table", parquet.read_table(folder / "edges.parquet"))
            .info()
            .edges
            == 4
        )
    if torch := modules.get("torch"):
        assert torch.from_numpy(graph.vertices()).sum() == 6
