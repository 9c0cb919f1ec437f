#!/usr/bin/env python3
"""Writes the small, made-up files that the manual's samples read."""

import argparse
import csv
import gzip
import importlib.util
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

PAPERS, CITATIONS, FEATURES = 1000, 8000, 16
TOPICS = ["biology", "law", "music", "physics"]
TRADERS = ["ann", "bob", *(f"trader{number}" for number in range(98))]
USERS, ITEMS = 50, 20


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "wt") if path.suffix == ".gz" else path.open("w") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows] if header else rows)


def write_papers(folder: Path, random: np.random.Generator) -> None:
    """One citation graph in several forms. A paper's features show its topic."""
    edges = random.integers(PAPERS, size=(CITATIONS, 2))
    edges[:PAPERS, 0] = range(PAPERS)  # Every paper appears.
    topics = random.integers(len(TOPICS), size=PAPERS)
    features = random.normal(size=(PAPERS, FEATURES)) + 4 * np.eye(FEATURES)[topics]
    features = features.round(3)
    splits = random.choice(["train", "valid", "test"], size=PAPERS, p=[0.6, 0.2, 0.2])

    write_csv(folder / "edges.csv", ["source", "target"], edges)
    write_csv(
        folder / "monday.csv", ["source", "target"], random.integers(PAPERS + 10, size=(200, 2))
    )
    np.save(folder / "features.npy", features.astype(np.float32))
    write_csv(
        folder / "papers.csv",
        ["id", *(f"x{place}" for place in range(FEATURES)), "y", "split"],
        ([id, *features[id], TOPICS[topics[id]], splits[id]] for id in range(PAPERS)),
    )

    ogb = {
        "raw/edge": edges,
        "raw/num-node-list": [[PAPERS]],
        "raw/num-edge-list": [[CITATIONS]],
        "raw/node-feat": features,
        "raw/node-label": topics[:, None],
        **{f"split/random/{name}": np.argwhere(splits == name) for name in set(splits)},
    }
    for name, rows in ogb.items():
        write_csv(folder / "ogbn_tiny" / f"{name}.csv.gz", [], rows)


def write_trades(folder: Path, random: np.random.Generator) -> None:
    """Text ids, with weights and times."""
    pairs = random.choice(TRADERS, size=(2000, 2))
    amounts = random.integers(1, 500, size=len(pairs))
    dates = np.datetime64("2024-01-01") + random.integers(366, size=len(pairs))
    rows = zip(*pairs.T, amounts, dates, strict=True)
    write_csv(folder / "trades.csv", ["source", "target", "amount", "date"], rows)
    write_csv(folder / "seeds.csv", ["id", "time"], [["ann", "2024-03-01"], ["bob", "2024-09-01"]])
    write_csv(folder / "pairs.csv", ["source", "target"], pairs[:10])


def write_users(folder: Path, random: np.random.Generator) -> None:
    """Users and items, shards, and a log with one bad line."""
    users = np.arange(200) % USERS
    items = random.integers(ITEMS, size=len(users))
    friends = np.stack([users, random.permutation(users)], axis=1)
    write_csv(folder / "buys.csv", ["user", "item"], zip(users, items, strict=True))
    write_csv(folder / "friends.csv", ["source", "target"], friends)
    np.save(folder / "users.npy", random.random((USERS, 4), np.float32))
    for number, shard in enumerate(np.split(friends, 2)):
        write_csv(folder / "follows" / f"part-{number}.csv", ["source", "target"], shard)
    visits = [
        ["ann", "home", "2024-01-01"],
        ["bob", "home", "yesterday"],
        ["bob", "cart", "2024-01-03"],
    ]
    write_csv(folder / "log.csv.gz", ["user", "page", "at"], visits)

    if importlib.util.find_spec("pyarrow"):
        import pyarrow.parquet

        table = pyarrow.table({"id": np.arange(USERS), "age": random.integers(18, 80, size=USERS)})
        pyarrow.parquet.write_table(table, folder / "users.parquet")


def write_shop(folder: Path, random: np.random.Generator) -> None:
    """A shop's tables up to some day, and in `daily/` those of the next."""
    for place, first, count, start in (
        (folder, 0, 40, "01-01"),
        (folder / "daily", 38, 4, "07-01"),
    ):
        seconds = (180 if first == 0 else 1) * 86400
        times = np.datetime64(f"2024-{start}") + random.integers(
            seconds, size=(2, 5 * count)
        ).astype("m8[s]")
        plans = ["free", "paid", "" if first == 0 else "trial"]
        write_csv(
            place / "customers.csv",
            ["customer_id", "zip", "plan", "active"],
            (
                [f"c{n}", 10115 + n % 5, plans[n % 3], n % 2 == 0]
                for n in range(first, first + count)
            ),
        )
        buyers = [f"c{n}" for n in random.integers(first + count, size=5 * count)]
        write_csv(
            place / "orders.csv",
            ["order_id", "customer", "placed_at", "total"],
            (
                [5 * first + 10 + n, buyer, times[0, n], n % 90 + 0.99]
                for n, buyer in enumerate(buyers)
            ),
        )
        write_csv(
            place / "referrals.csv",
            ["referrer", "friend", "sent_at", "channel"],
            (
                [buyer, f"c{n % 40}", times[1, n], ("mail", "chat")[n % 2]]
                for n, buyer in enumerate(buyers)
            ),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="it is made if it is not there")
    folder = parser.parse_args().folder
    random = np.random.default_rng(0)
    for write in (write_papers, write_trades, write_users, write_shop):
        write(folder, random)


if __name__ == "__main__":
    main()
