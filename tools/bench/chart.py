#!/usr/bin/env python3
"""Draws the headline ratios as SVG, from the files that `bench.py --json` writes."""

import argparse
import json
import re
from pathlib import Path

import matplotlib.pyplot as plt  # type: ignore[import, unused-ignore]

# By a pattern for the start of a contest's title.
HEADLINES = {
    "loader: fan-outs": "Training batches with features, in Python",
    "loader: time to": "Time to the first batch",
    "sample: fan-outs .15": "Neighbor sampling",
    "pagerank": "PageRank",
    "import": "Import",
    "writes: .* durable batches": "Durable writes",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("ratios.svg"))
    args = parser.parse_args()
    runs = [json.loads(path.read_text()) for path in args.results]
    contests = [contest for run in runs for contest in run["contests"] if contest["ratio"]]
    bars = {
        label: contest
        for start, label in HEADLINES.items()
        for contest in contests
        if re.match(start, contest["title"])
    }
    if not bars:
        parser.error("no headline job has a ratio in those files")

    plt.rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "edgeloam", "font.family": "sans-serif"}
    )
    figure, axes = plt.subplots(figsize=(8.5, 0.9 + 0.36 * len(bars)), layout="constrained")
    ratios = [contest["ratio"] for contest in bars.values()]
    drawn = axes.barh(list(bars), [ratio - 1 for ratio in ratios], 0.6, left=1, color="#2f6f4f")
    peers = [contest["fastest_peer"].split(",")[0] for contest in bars.values()]
    axes.bar_label(
        drawn, [f"{r:.1f}× {peer}" for r, peer in zip(ratios, peers, strict=True)], padding=4
    )
    axes.set(xscale="log", xlim=(min(1, *ratios), 4 * max(ratios)))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    setup = runs[0]
    axes.set_title(
        f"Against the fastest peer: {setup['graph']}, {setup['edges'] / 1e6:.0f} M edges, "
        f"{setup['threads']} CPU threads",
        loc="left",
        fontsize=10,
    )
    figure.savefig(args.output, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
