"""What the broker does to its tables. Each function is part of its caller's step."""

from __future__ import annotations

from pathlib import Path

from later_plugins.storage.sql import Queries, Schema
from later_plugins.storage.sqlite import Step

BROKER = Schema("broker", Path(__file__).parent / "migrations" / "broker")
SQL = Queries(Path(__file__).parent / "broker.sql")


def topic(queue: str) -> str:
    """The topic that is notified when the queue has a message."""
    return f"broker:{queue}"


def matches(pattern: str, key: str) -> bool:
    """AMQP's topic rule: ``*`` stands for one word, and ``#`` for any number, or none."""
    words = key.split(".") if key else []
    reached = {0}
    for part in pattern.split(".") if pattern else []:
        if part == "#" and reached:
            reached = set(range(min(reached), len(words) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(words) and part in ("*", words[at])}
    return len(words) in reached


def route(step: Step, exchange: str, key: str) -> set[str]:
    kind = step.value(SQL.exchange_type, (exchange,))
    return {
        queue
        for pattern, queue in step.execute(SQL.bindings_of_exchange, {"exchange": exchange, "now": step.now})
        if kind == "fanout" or pattern == key or (kind == "topic" and matches(pattern, key))
    }


def exists(step: Step, queue: str) -> bool:
    return step.value(SQL.queue, (queue,)) is not None


def declare(step: Step, queue: str, temporary: bool = False, idle_limit: int | None = None) -> None:
    step.execute(SQL.declare_queue, (queue, temporary, idle_limit, step.now))


def delete(step: Step, queue: str) -> None:
    for query in (SQL.purge, SQL.purge_held, SQL.unbind_queue, SQL.delete_users, SQL.delete_queue):
        step.execute(query, (queue,))


def give_back(step: Step, message: int, lease: str) -> None:
    """Return a message to its old place in its queue."""
    if step.execute(SQL.give_back, (message, lease)).rowcount:
        step.notify(topic(step.value(SQL.queue_of, (message,))))


def leave(step: Step, queue: str, lease: str) -> None:
    if step.execute(SQL.leave, (queue, lease)).rowcount:
        step.execute(SQL.touch_queue, (step.now, queue))
        if step.value(SQL.queue, (queue,)) and not step.value(SQL.is_used, (queue,)):
            delete(step, queue)


def end_lease(step: Step, lease: str) -> None:
    for message in step.column(SQL.held, (lease,)):
        give_back(step, message, lease)
    for queue in step.column(SQL.used_by, (lease,)):
        leave(step, queue, lease)
    step.execute(SQL.end_lease, (lease,))


def sweep(step: Step) -> None:
    """Clear up after the dead."""
    for lease in step.column(SQL.expired_leases, (step.now,)):
        end_lease(step, lease)
    for queue in step.column(SQL.idle_queues, (step.now,)):
        delete(step, queue)
