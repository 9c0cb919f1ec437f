"""What a notebook shows. All markup is built as a tree, so users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, tostring

if TYPE_CHECKING:
    from ._snapshot import Snapshot

_MOST_ROWS = 100
# XML has no way to write the first kind, and the others reorder the text around them.
_UNSHOWN = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """A picture from `Snapshot.draw`, which a notebook shows."""

    svg: str
    """It is a whole SVG file too."""

    def _repr_svg_(self) -> str:
        return self.svg


def add_text(parent: Element, tag: str, text: object, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    element.text = _UNSHOWN.sub(lambda found: ascii(found[0])[1:-1], str(text))
    return element


def _add_table(
    page: Element, heading: Sequence[str], rows: Iterable[Sequence[object]], count: int
) -> None:
    table = SubElement(page, "table", style="margin-top: 0.75em")
    head, body = SubElement(SubElement(table, "thead"), "tr"), SubElement(table, "tbody")
    style = "text-align: left; padding: 0.1em 0.75em"
    for name in heading:
        add_text(head, "th", name, style=style)
    for _, cells in zip(range(_MOST_ROWS), rows, strict=False):
        row = SubElement(body, "tr")
        for cell in cells:
            add_text(row, "td", f"{cell:,}" if isinstance(cell, int) else cell, style=style)
    if count > _MOST_ROWS:
        add_text(page, "div", f"and {count - _MOST_ROWS:,} more")


def schema_html(graph: Snapshot, title: str) -> str:
    # Those classes keep MathJax from reading text between dollar signs as a formula.
    page, schema = Element("div", {"class": "tex2jax_ignore mathjax_ignore"}), graph.schema
    add_text(page, "strong", f"{title}, at commit {graph.commit_number}")
    vertices = ((type or "(unnamed)", graph.vertex_count(type)) for type in schema.vertex_types)
    _add_table(page, ("Vertex type", "Vertices"), vertices, len(schema.vertex_types))
    edges = (
        (
            type.relation or "(unnamed)",
            type.source_type,
            type.target_type,
            graph.edge_count(type.name if type.relation else None),
            ", ".join(
                word
                for word, holds in (
                    ("weights", type.has_weights),
                    ("times", type.has_times),
                    ("ids", type.has_ids),
                    ("both directions", type.undirected),
                )
                if holds
            ),
        )
        for type in schema.edge_types
    )
    _add_table(page, ("Edge type", "From", "To", "Edges", "With"), edges, len(schema.edge_types))
    columns = (
        (
            column.name,
            f"{column.type[1]} edges" if column.of_edges else f"{column.type} vertices",
            column.dtype if column.kind == "number" else column.kind,
            " x ".join(map(str, column.shape)) or "1",
        )
        for column in schema.columns
    )
    if schema.columns:
        _add_table(page, ("Column", "Of", "Values", "Shape"), columns, len(schema.columns))
    return tostring(page, "unicode", method="html")
