"""Projects epochs on a graph of papers100M's size from simulated ones on a smaller graph.

Vertices, edges, seeds and the batch size are all divided by the same number. So there are as many
batches, a batch reaches the same share of the graph, and each chunk gets as many requests and draws
as at full size: there are only fewer chunks. Counts are multiplied by that number again, and a
result is given the bits that a vertex then needs.
"""

import math

import numpy as np

from cards.graphs import (
    PAPERS_BATCH,
    PAPERS_EDGES,
    PAPERS_SEEDS,
    PAPERS_VERTICES,
    CardGraph,
    Stats,
    papers_like,
)
from cards.report import Report
from programs import Programs, Worker

FANOUTS = [20, 15, 10]
CARDS = [1, 2, 4, 8]
KERNEL_HERTZ = 250e6
BEST_FLASH_RATE = 2.36e9  # The fastest that is published, which is the hardest to keep up with.
MEMORY_BYTES = 4 << 30  # For the link's table. The edges must outgrow it, or no drive is read.

Traffic = dict[str, float]


def sample_shrunk(
    graph: CardGraph, device: str, seeds: float, fanouts: list[int], *flags: str
) -> Stats:
    batch = max(round(PAPERS_BATCH / graph.shrink), 1)
    chosen = np.random.default_rng(1).permutation(graph.vertices)[: round(seeds / graph.shrink)]
    return graph.sample(device, chosen, batch, ",".join(map(str, fanouts)), *flags)


def hops_at_full_size(
    graph: CardGraph, device: str, seeds: int, fanouts: list[int], waves: int = 1
) -> list[Traffic]:
    """What each hop adds to equal waves, from single waves that end one hop later each."""
    more_bits = (PAPERS_VERTICES - 1).bit_length() - (graph.vertices - 1).bit_length()
    hops: list[Traffic] = []
    before: Traffic = {}
    for count in range(1, len(fanouts) + 1):
        stats = sample_shrunk(graph, device, seeds / waves, fanouts[:count])
        more_bytes = stats["kernel_edges"] * more_bits / 8
        so_far = {
            "sampled_edges": stats["sampled_edges"],
            "kernel_edges": stats["kernel_edges"],
            "card_bytes": stats["bytes_read"],
            "card_reads": stats["reads"],
            "link_bytes": stats["link_bytes"] + more_bytes,
            "kernel_cycles": stats.get("kernel_cycles", 0) + more_bytes / 64,
            "cpu_bytes": 0,
        }
        factor = graph.shrink * waves
        hops.append({key: (value - before.get(key, 0)) * factor for key, value in so_far.items()})
        before = so_far
    return hops


def total(hops: list[Traffic], key: str) -> float:
    return math.fsum(hop[key] for hop in hops)


def project(model: Worker, hops: list[Traffic], cards: int) -> Traffic:
    """Seconds on that many cards, of the host for them, and of the CPU with as many drives."""
    replies = [model.ask(traffic=hop, cards=cards) for hop in hops]
    return {key: total(replies, f"{key}_seconds") for key in ("card", "host", "cpu")}


def run_kernel_time(programs: Programs) -> Report:
    shrink = programs.settings.shrink
    report = Report(
        f"A papers100M-shaped epoch in one wave, from the simulated RTL on 1/{shrink} of it"
    )
    model = programs.our_worker("projection")
    for shape, skewed in {"even": False, "power law": True}.items():
        graph = papers_like(programs, shrink, skewed)
        hops = hops_at_full_size(graph, "smartssd-rtl", PAPERS_SEEDS, FANOUTS)
        for name, part in [*((str(i + 1), [hop]) for i, hop in enumerate(hops)), ("all", hops)]:
            kernel = total(part, "kernel_cycles") / KERNEL_HERTZ
            flash = total(part, "card_bytes") / BEST_FLASH_RATE
            report.row(
                degrees=shape,
                hop=name,
                M_edges=total(part, "sampled_edges") / 1e6,
                cycles_each=total(part, "kernel_cycles") / total(part, "sampled_edges"),
                kernel_s=kernel,
                flash_s=flash,
                **{f"s_on_{cards}": project(model, part, cards)["card"] for cards in CARDS},
                host_s_more=project(model, part, 1)["host"],
            )
        report.expect(kernel < flash, f"the kernel takes less than the flash, for {shape} degrees")
    return report


def run_link(programs: Programs) -> Report:
    # Thin frontiers need more chunks, and the budget some room.
    shrink = min(programs.settings.shrink // 4, 256)
    threads = programs.settings.threads
    report = Report(
        f"Bytes over the host's link, projected from the simulated card on 1/{shrink} of the graph,"
        f" and seconds on cards / on {threads} threads with as many drives (* for auto's cards)"
    )
    model = programs.our_worker("projection")
    graph = papers_like(programs, shrink, skewed=True)
    losses = []
    for fanouts in [[10], [10, 5], FANOUTS]:
        for seeds in [PAPERS_BATCH, 12_000, 120_000, PAPERS_SEEDS, 4 * PAPERS_SEEDS]:
            # A shrunk budget shrinks the reads too, so it gives only the waves and the CPU's bytes.
            budget = ["--memory", str(MEMORY_BYTES // shrink), "--threads", str(threads)]
            bounded = sample_shrunk(graph, "smartssd-sim", seeds, fanouts, *budget)
            hops = hops_at_full_size(graph, "smartssd-sim", seeds, fanouts, bounded["waves"])
            hops[0]["cpu_bytes"] = bounded["cpu_bytes_read"] * graph.shrink
            shape = {
                "vertices": PAPERS_VERTICES,
                "edges": PAPERS_EDGES,
                "batches": math.ceil(seeds / PAPERS_BATCH),
                "batch_size": PAPERS_BATCH,
                "fanouts": fanouts,
                "memory_bytes": MEMORY_BYTES,
            }
            times = {}
            for cards in CARDS:
                seconds = project(model, hops, cards)
                on_cards, on_cpu = seconds["card"] + seconds["host"], seconds["cpu"]
                mark = "*" if model.ask(shape=shape, cards=cards)["auto_picks_cards"] else " "
                taken = on_cards if mark == "*" else on_cpu
                losses.append(taken / min(on_cards, on_cpu))
                times[f"with_{cards}"] = f"{on_cards:.3g}/{on_cpu:.3g}{mark}"
            report.row(
                fanouts=",".join(map(str, fanouts)),
                seeds=seeds,
                waves=bounded["waves"],
                link_MB=total(hops, "link_bytes") / 1e6,
                streamed_MB=total(hops, "card_bytes") / 1e6,
                ratio=total(hops, "card_bytes") / total(hops, "link_bytes"),
                CPU_reads_MB=total(hops, "cpu_bytes") / 1e6,
                **times,
            )
    return report.note(
        f"auto, which knows only the mean degree, picks the faster in {losses.count(1)} of"
        f" {len(losses)} cases, and at worst takes {max(losses):.2f} times as long"
    )
