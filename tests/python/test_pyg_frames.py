"""Tables as `TensorFrame`s, against PyTorch Frame's own from the whole tables."""

import types

import numpy as np
import pandas as pd
import pytest
from pyg_graphs import torch

import edgeloam
from edgeloam.pyg import NeighborLoader, _statistics

torch_frame = pytest.importorskip("torch_frame")
from torch_frame.config import TextEmbedderConfig  # noqa: E402

from edgeloam.pyg import with_frames  # noqa: E402

EMBEDDER = TextEmbedderConfig(
    lambda texts: torch.tensor([[len(text), text.count("1")] for text in texts]).float(), 7
)


def table(rows, key=None, foreign_keys=None, time=None):
    """As RelBench's."""
    return types.SimpleNamespace(
        df=pd.DataFrame(rows),
        pkey_col=key,
        fkey_col_to_pkey_table=foreign_keys or {},
        time_col=time,
    )


@pytest.fixture(scope="module")
def tables():
    random = np.random.default_rng(0)

    def holed(values):
        return pd.Series(values).mask(random.random(len(values)) < 0.2)

    seconds = random.integers(-(10**9), 2 * 10**9, 300)
    shop = {
        "id": np.arange(40),
        "price": holed(random.normal(size=40) * 100),
        "stock": holed(random.integers(-3, 3, 40)).astype("Int64"),
        "size": holed(random.choice(["s", "m", "l"], 40, p=[0.6, 0.3, 0.1])),
        "open": random.random(40) < 0.7,
        "tags": [None, [], ["a, b", "c"], ["c"]] * 10,
        "vector": list(random.normal(size=(40, 3)).astype(np.float32)),
        "about": [f"shop number {i * 37}" for i in range(40)],
    }
    sale = {
        "shop": holed(random.integers(0, 40, 300)).astype("Int64"),
        "at": pd.to_datetime(seconds, unit="s").astype("datetime64[ns]"),
        "paid": holed(pd.to_datetime(seconds + 99, unit="s")),
        "stars": random.choice([5, 0, 2], 300, p=[0.6, 0.3, 0.1]),
    }
    return {
        "shop": table(shop, "id"),
        "sale": table(sale, foreign_keys={"shop": "shop"}, time="at"),
        "pair": table({"a": [1, 2], "b": [3, 4]}, foreign_keys={"a": "shop", "b": "shop"}),
    }


STYPES = {
    "shop": {
        "price": "numerical",
        "stock": "numerical",
        "size": "categorical",
        "open": "categorical",
        "tags": "multicategorical",
        "vector": "embedding",
        "about": "text_embedded",
    },
    "sale": {"at": "timestamp", "paid": "timestamp", "stars": "categorical"},
}


@pytest.fixture(scope="module")
def store(tables, tmp_path_factory):
    path = tmp_path_factory.mktemp("frames") / "store"
    return edgeloam.create(path, types.SimpleNamespace(table_dict=tables))


def reference(tables, name):
    rows = tables[name].df
    rows = rows.astype({"stock": float}) if "stock" in rows else rows
    stypes = {column: torch_frame.stype(kind) for column, kind in STYPES[name].items()}
    return torch_frame.data.Dataset(rows, stypes, col_to_text_embedder_cfg=EMBEDDER).materialize()


def plain(frame):
    """By column, with no order among a cell's categories."""
    columns = {}
    for kind, names in frame.col_names_dict.items():
        for place, name in enumerate(names):
            features = frame.feat_dict[kind]
            cells = [features[row, place].nan_to_num(1e9).tolist() for row in range(len(frame))]
            columns[kind, place, name] = (
                list(map(sorted, cells)) if kind.use_multi_nested_tensor else cells
            )
    return columns


def test_frames_and_statistics_are_pytorch_frames_own(tables, store, monkeypatch):
    monkeypatch.setattr(_statistics, "ROWS_AT_A_TIME", 32)
    data, statistics = with_frames(store, STYPES, EMBEDDER)
    ends = torch.arange(40) * 40_000_000
    loader = NeighborLoader(data, [-1, -1], ("shop", None), ends, time_attr="time", batch_size=16)
    for name in STYPES:
        expected = reference(tables, name)
        assert data[name].tf.col_names_dict == expected.tensor_frame.col_names_dict
        assert plain(data[name].tf[:]) == plain(expected.tensor_frame)
        for batch in loader:
            assert plain(batch[name].tf) == plain(expected.tensor_frame[batch[name].n_id])
        assert statistics[name].keys() == expected.col_stats.keys()
        for column, stats in expected.col_stats.items():
            assert statistics[name][column].keys() == stats.keys()
            for kind, value in stats.items():
                ours = statistics[name][column][kind]
                if isinstance(value, tuple):
                    assert ours == value
                else:
                    assert np.allclose(ours, value)
    assert data["pair"].tf[[1]].feat_dict[torch_frame.numerical].tolist() == [[1]]

    sales = tables["sale"].df
    seconds = torch.tensor(sales["at"].astype("int64").to_numpy() // 10**9)
    assert torch.equal(data["sale"].time, seconds) and "time" not in data["shop"]
    for batch in loader:
        own = batch["sale"]
        assert sorted(own.keys()) == ["batch", "n_id", "num_sampled_nodes", "tf", "time"]
        assert torch.equal(own.time, seconds[own.n_id])
        for number, shop in enumerate(batch["shop"].input_id.tolist()):
            is_its = (sales["shop"] == shop).fillna(False) & (seconds <= ends[shop]).numpy()
            assert sorted(own.n_id[own.batch == number].tolist()) == sales.index[is_its].tolist()


def test_columns_get_the_usual_types_and_wrong_ones_are_named(store):
    data, _ = with_frames(store)
    assert {str(kind): names for kind, names in data["shop"].tf.col_names_dict.items()} == {
        "numerical": ["price", "stock"],
        "categorical": ["about", "open", "size"],
        "multicategorical": ["tags"],
        "embedding": ["vector"],
    }
    for stypes, error, message in [
        ({"shop": {"size": "numerical"}}, ValueError, "'size' of 'shop' is of the kind category"),
        ({"shop": {"about": "text_embedded"}}, ValueError, "needs a text_embedder_cfg"),
        ({"shop": {"about": "text_tokenized"}}, NotImplementedError, "text_tokenized"),
        ({"shop": {"id": "numerical", "prize": "numerical"}}, KeyError, "prize"),
        ({"shops": {}}, KeyError, "shops"),
    ]:
        with pytest.raises(error, match=message):
            with_frames(store, stypes)


def test_a_deleted_column_stays_out_and_a_changed_one_is_refused(create):
    rows = pd.DataFrame({"id": [0, 1], "next": [1, 0], "label": [0.5, 1.5], "age": [3.5, 4.5]})
    data = edgeloam.pyg.load(
        create({"a": edgeloam.Table(rows, primary_key="id", foreign_keys={"next": "a"})})
    )
    del data["a"].label
    assert list(with_frames(data)[1]["a"]) == ["age"]
    with pytest.warns(edgeloam.Notice, match="no column 'aeg'"):
        with_frames(data, {"a": {"aeg": "numerical"}})
    data["a"].age = torch.zeros(2)
    with pytest.raises(NotImplementedError, match="'age' of 'a' was set"):
        with_frames(data)


def test_a_frame_in_pygs_own_data_is_sliced(tables):
    from torch_geometric.data import Data

    frame = reference(tables, "shop").tensor_frame
    batch = NeighborLoader(Data(tf=frame, edge_index=torch.tensor([[9], [3]])), [1])([3])
    assert plain(batch.tf) == plain(frame[[3, 9]])
