"""Streams beside the bare commands that would do the least of their work.

One client publishes, or reads and acknowledges, events of about 80 bytes, singly and by hundreds. On Redis the peer is
XADD (pipelined for hundreds) and XREADGROUP with XACK, through the same client library; on SQLite it is one INSERT
a transaction, or a hundred, in WAL mode with the same full sync, and a SELECT with an UPDATE of a position without it.
The peer encodes or decodes each event's type, data, metadata, time, ids and producer as JSON. Both sides take short
turns, and each figure is that side's median turn. The last rows set a stream of a million events beside one of 10,000.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import redis

from later_plugins import Stream
from later_plugins.core import settings
from later_plugins.storage.current import current_store

from .support import Row, lab, timed

TURNS = 15
EVENTS_A_TURN = {1: 200, 100: 3_000}
SMALL, LARGE = 10_000, 1_000_000
TYPE, DATA = "order.created", {"order_id": 842, "customer": "ann@example.com", "total": 129.5, "items": [3, 14]}


def encoded() -> str:
    ids = {"correlation_id": None, "causation_id": None, "producer": "host:1234"}
    return json.dumps({"type": TYPE, "data": DATA, "metadata": {}, "timestamp": time.time(), **ids})


class Ours:
    def __init__(self, name: str, length: int = 0) -> None:
        self.stream = Stream(name)
        for _ in range(length // SMALL):
            self.publish(SMALL)
        self.stream.rewind("bench", to=length // 2)
        self.consumer = self.stream["bench"]

    def publish(self, count: int) -> None:
        if count == 1:
            self.stream.publish(TYPE, DATA)
        else:
            self.stream.publish_many([(TYPE, DATA)] * count)

    def consume(self, count: int) -> None:
        events = [self.consumer.next()] if count == 1 else self.consumer.take(count)
        assert self.consumer.ack(*events) == count


class BareRedis:
    def __init__(self, client: redis.Redis) -> None:
        self.client = client
        client.xgroup_create("bare", "bench", id="0", mkstream=True)

    def publish(self, count: int) -> None:
        if count == 1:
            self.client.xadd("bare", {"event": encoded()})
            return
        pipeline = self.client.pipeline(transaction=False)
        for _ in range(count):
            pipeline.xadd("bare", {"event": encoded()})
        pipeline.execute()

    def consume(self, count: int) -> None:
        entries = self.client.xreadgroup("bench", "one", {"bare": ">"}, count=count)[0][1]
        events = [json.loads(fields[b"event"]) for _, fields in entries]
        assert self.client.xack("bare", "bench", *(entry_id for entry_id, _ in entries)) == len(events) == count


class BareSqlite:
    def __init__(self, path: Path) -> None:
        self.writer, self.reader = sqlite3.connect(path), sqlite3.connect(path)
        self.writer.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "CREATE TABLE events (id INTEGER PRIMARY KEY, event TEXT);"
            "CREATE TABLE position (id INTEGER); INSERT INTO position VALUES (0);"
        )
        self.reader.execute("PRAGMA synchronous = NORMAL")

    def publish(self, count: int) -> None:
        with self.writer:
            self.writer.executemany("INSERT INTO events (event) VALUES (?)", [(encoded(),) for _ in range(count)])

    def consume(self, count: int) -> None:
        query = "SELECT id, event FROM events WHERE id > (SELECT id FROM position) ORDER BY id LIMIT ?"
        rows = self.reader.execute(query, (count,)).fetchall()
        assert len([json.loads(event) for _, event in rows]) == count
        with self.reader:
            self.reader.execute("UPDATE position SET id = ?", (rows[-1][0],))

    def close(self) -> None:
        self.writer.close()
        self.reader.close()


def turn(step: Callable[[int], None], size: int) -> None:
    for _ in range(EVENTS_A_TURN[size] // size):
        step(size)


def compare(title: str, ours: object, peer: str, theirs: object) -> Iterator[Row]:
    for size, manner in ((1, "singly"), (100, "by hundreds")):
        seconds: dict[tuple[str, object], list[float]] = {}
        for _ in range(TURNS):
            for work in ("publish", "consume"):
                for side in (ours, theirs):
                    seconds.setdefault((work, side), []).append(timed(partial(turn, getattr(side, work), size)))
        for work, words in (("publish", "publish"), ("consume", "read and ack")):
            own, other = (EVENTS_A_TURN[size] / median(seconds[work, side]) for side in (ours, theirs))
            yield Row(f"{title}: {words} {manner}", "events/s", own, peer, other)


def growth(title: str) -> Iterator[Row]:
    yield from compare(f"{title}, {LARGE:,} events", Ours("large", LARGE), f"{SMALL:,} events", Ours("small", SMALL))


def run() -> Iterator[Row]:
    with lab() as place, settings.overridden():
        url = place.redis.fresh_url()
        settings.configure(store=url)
        with closing(current_store()), redis.Redis.from_url(url, socket_timeout=5) as client:
            yield from compare("Redis", Ours("orders"), "bare commands", BareRedis(client))
            yield from growth("Redis")
        settings.configure(store=place.folder / "later.sqlite3")
        with closing(current_store()), closing(BareSqlite(place.folder / "bare.sqlite3")) as bare:
            yield from compare("SQLite", Ours("orders"), "bare SQL", bare)
            yield from growth("SQLite")
