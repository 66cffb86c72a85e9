"""Celery's results and chords in the file. Each method is one step, and values are opaque bytes."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from later_plugins.storage.sql import Queries, Schema
from later_plugins.storage.sqlite import SqliteStore, Step

RESULTS = Schema("results", Path(__file__).parent / "migrations" / "results")
SQL = Queries(Path(__file__).parent / "results.sql")

ANY_RESULT = "results"
# Each write clears more expired rows than it adds, so no periodic task is needed.
_CLEARED_PER_WRITE = 20


def topic(key: bytes) -> str:
    return f"result:{key.hex()}"


class Results:
    def __init__(self, store: SqliteStore) -> None:
        self.store = store

    def get(self, keys: Iterable[bytes]) -> list[bytes | None]:
        with self.store.step(RESULTS, write=False) as step:
            return [step.value(SQL.get, (key, step.now)) for key in keys]

    def changes(self, keys: Collection[bytes], since: int | None) -> tuple[dict[bytes, bytes], int]:
        """The values of those ``keys`` written after the mark ``since``, and the mark to give next time."""
        with self.store.step(RESULTS, write=False) as step:
            changed = keys if since is None else [k for k in step.column(SQL.changed_since, (since,)) if k in keys]
            found = {key: value for key in changed if (value := step.value(SQL.get, (key, step.now)))}
            return found, step.value(SQL.newest)

    def set(self, key: bytes, value: bytes, keep: int | None) -> None:
        with self.store.step(RESULTS) as step:
            step.execute(SQL.set, (key, keep and step.now + keep, value))
            _expire(step, _CLEARED_PER_WRITE)
            step.notify(topic(key))
            step.notify(ANY_RESULT)

    def delete(self, key: bytes) -> None:
        with self.store.step(RESULTS) as step:
            step.execute(SQL.delete, (key,))

    def expire(self) -> int:
        """Delete some of what has expired, and return how much."""
        with self.store.step(RESULTS, durable=False) as step:
            return _expire(step, 1_000)

    def open_chord(self, chord: str, size: int | None = None, shape: str | None = None) -> None:
        """Without a size, the chord cannot complete before ``size_chord``."""
        with self.store.step(RESULTS) as step:
            step.execute(SQL.open_chord, (chord, size))
            if shape:
                step.execute(SQL.save_shape, (chord, shape))
            else:
                step.execute(SQL.delete_shape, (chord,))
            step.execute(SQL.delete_parts, (chord,))

    def shape(self, chord: str) -> str | None:
        with self.store.step(RESULTS, write=False) as step:
            shape: str | None = step.value(SQL.shape, (chord,))
            return shape

    def size_chord(self, chord: str, size: int) -> None:
        with self.store.step(RESULTS) as step:
            step.execute(SQL.size_chord, (size, chord))

    def grow_chord(self, chord: str, members: int) -> None:
        with self.store.step(RESULTS) as step:
            step.execute(SQL.grow_chord, (members, chord))

    def add_part(self, chord: str, member: str, position: int | None, value: bytes) -> list[bytes]:
        """Count a member once. Returns all parts to the member that completes the chord, until ``finish_chord``."""
        with self.store.step(RESULTS) as step:
            if step.value(SQL.was_sent, (chord,)):
                return []
            if not step.value(SQL.has_shape, (chord,)):  # its size then counts each use of one frozen signature
                member = f"{member}:{position}"
            part = {"chord": chord, "member": member, "position": position, "value": value}
            if not step.execute(SQL.replace_part, part).rowcount:
                step.execute(SQL.add_part, part)
                step.execute(SQL.count_part, part)
            return step.column(SQL.parts, (chord,)) if step.execute(SQL.close_chord, part).rowcount else []

    def finish_chord(self, chord: str, keep: int | None) -> None:
        with self.store.step(RESULTS) as step:
            step.execute(SQL.mark_sent, (keep and step.now + keep, chord))
            step.execute(SQL.delete_shape, (chord,))
            step.execute(SQL.delete_parts, (chord,))


def _expire(step: Step, most: int) -> int:
    return sum(step.execute(query, (step.now, most)).rowcount for query in (SQL.expire_results, SQL.expire_chords))
