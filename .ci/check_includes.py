#!/usr/bin/env python3
"""Checks that the #include lines of the C++ keep to the layers, and form no cycle of folders."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Each may include only itself and those before it.
LAYERS = ("storage", "query", "engine", "tools")
# These use the library as any application does.
CLIENTS = ("tools", "engine/python")
ALLOWED_PRIVATE = {
    # The command line writes Parquet through the Arrow module, which the library does not export.
    ("tools/cli/table_output.h", "storage/text/arrow_module.h"),
    # It also quotes the words that an import would take for missing values.
    ("tools/cli/output.cc", "storage/graph/gap.h"),
    # A change's time has the decimals of its own commit, which no snapshot may still have.
    ("tools/cli/changes.cc", "storage/graph/time_text.h"),
    # The benchmark prints the cost model by which `auto` chooses between the CPU and the cards.
    ("tools/bench/workers/edgeloam_projection.cc", "query/smartssd/projection.h"),
}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"](.+?)[>"]')


class Include(NamedTuple):
    """Both paths are relative to the repository's root."""

    file: Path
    line: int
    header: Path

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.header}"


def find_includes(root: Path) -> Iterator[Include]:
    """Yields those that name a file of the layers, and so no system or generated header."""
    files = {
        path: path.relative_to(root)
        for layer in LAYERS
        for path in (root / layer).rglob("*")
        if path.suffix in (".h", ".cc", ".cu")
    }
    search_path = [root, *(root / layer / "include" for layer in LAYERS)]
    for path, file in sorted(files.items()):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if match := INCLUDE.match(line):
                places = ((folder / match[1]).resolve() for folder in (path.parent, *search_path))
                if header := next((files[place] for place in places if place in files), None):
                    yield Include(file, number, header)


def is_public(path: Path) -> bool:
    return path.parts[1] == "include"


def client_of(path: Path) -> str | None:
    return next((client for client in CLIENTS if path.is_relative_to(client)), None)


def fault_of(include: Include) -> str | None:
    file, _, header = include
    if LAYERS.index(header.parts[0]) > LAYERS.index(file.parts[0]):
        return "is in a higher layer"
    if is_public(header) or (str(file), str(header)) in ALLOWED_PRIVATE:
        return None
    if is_public(file):
        return "is private, and a public header includes it"
    if (client := client_of(file)) and client != client_of(header):
        return f"is private, and {client}/ may use only the public API"
    return None


def find_cycle(includes: list[Include]) -> list[Include]:
    """One include for each step of a cycle of folders, or none if there is no cycle."""
    uses: defaultdict[Path, dict[Path, Include]] = defaultdict(dict)
    for include in includes:
        if include.file.parent != include.header.parent:
            uses[include.file.parent].setdefault(include.header.parent, include)
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        folders = error.args[1][::-1]
        return [uses[user][used] for user, used in zip(folders, folders[1:], strict=False)]
    return []


def main() -> int:
    includes = list(find_includes(Path(__file__).resolve().parent.parent))
    faults = [f"{include} {fault}" for include in includes if (fault := fault_of(include))]
    faults += [f"{include} is part of a cycle of folders" for include in find_cycle(includes)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
