"""What a notebook shows has the graph's names and ids, as text whatever they hold."""

from xml.etree.ElementTree import fromstring

import numpy as np
import pandas as pd
import pytest

import edgeloam

MARKUP = '<img src=x onerror="f()">&amp;'
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def database(create):
    edges = pd.DataFrame({"source": [MARKUP, "bob", "bob", "b\0"], "target": [1, 1, 2, 2]})
    database = create({("<b>user", "</td>likes", "item"): edges}, write=True)
    database.import_column("<script>x", np.ones((2, 3), np.float32), type="item")
    return database


def titles(drawing, tag):
    return sorted(one.findtext(f"{SVG}title") for one in fromstring(drawing.svg).findall(tag))


def test_a_database_shows_its_schema(database):
    page = fromstring(database._repr_html_())
    assert [[cell.text for cell in row] for row in page.findall(".//tbody/tr")] == [
        ["<b>user", "3"],
        ["item", "2"],
        ["</td>likes", "<b>user", "item", "4", None],
        ["<script>x", "item vertices", "float32", "3"],
    ]
    database.close()
    assert database._repr_html_() is None


def test_a_batch_and_a_subgraph_are_drawn_with_their_ids(database):
    graph = database.snapshot()
    batch = graph.sample([0, 1], [-1], type="item")
    everything = graph.subgraph({"<b>user": [0, 1, 2], "item": [0, 1]})
    for drawing in (graph.draw(batch), graph.draw(everything)):
        users = [f"{id} (<b>user)" for id in (MARKUP, "b\\x00", "bob")]
        assert titles(drawing, f"{SVG}circle") == ["1 (item)", "2 (item)", *users]
        assert titles(drawing, f"{SVG}g/{SVG}path") == ["1 x </td>likes"] * 4
    assert len(fromstring(graph.draw(batch).svg).findall(f"{SVG}circle[@stroke]")) == 2
    assert titles(graph.draw(graph.subgraph({"item": [0]})), f"{SVG}circle") == []


def test_a_large_drawing_is_refused(create):
    graph = create([range(600), range(1, 601)]).snapshot()
    with pytest.raises(edgeloam.TooLargeError, match="at most 500 vertices"):
        graph.draw(graph.subgraph(graph.vertices()))
    with pytest.raises(TypeError, match="not a list"):
        graph.draw([1, 2])


def test_pyg_batches_are_drawn(database, create):
    pytest.importorskip("torch_geometric")
    from edgeloam.pyg import NeighborLoader

    (batch,) = NeighborLoader(database, [-1], "item", batch_size=2)
    graph = database.snapshot()
    assert len(titles(graph.draw(batch), f"{SVG}circle")) == 5
    graph = create([(5, 6), (6, 6), (7, 6)]).snapshot()
    (batch,) = NeighborLoader(graph, [-1], [graph.index_of(6)])
    assert len(titles(graph.draw(batch), f"{SVG}g/{SVG}path")) == 3
