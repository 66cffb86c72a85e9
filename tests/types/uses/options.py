from collections.abc import Callable, Iterable
from datetime import datetime, timedelta, timezone
from pathlib import Path

from typing_extensions import assert_type

from later_plugins import (
    Batch,
    Breaker,
    Call,
    Schedule,
    Stream,
    WaitingRoom,
    Workflow,
    configure,
    defer,
    every,
    on,
    waiting_room,
)
from later_plugins.testing import be_complete, be_only_performed, be_scheduled, have_finished
from later_plugins.web import WSGIMiddleware, after_response


@waiting_room(times=10, period="1m", window="bucket", burst=2, key="user", cost=0.5, breaker=Breaker(3, "1m"))
def limited(user: int) -> str:
    return str(user)


@waiting_room(tims=1)  # wrong
def mistyped() -> None: ...


async def flush() -> None: ...


def rooms() -> None:
    assert_type(limited(1), str)
    WaitingRoom("github", times=1, period=timedelta(seconds=1), window="fixed", key=lambda user: user)
    limited("1")  # wrong
    WaitingRoom(tims=1)  # wrong
    WaitingRoom(times=1, period=1, window="slidng")  # wrong
    WaitingRoom(times="many", period=1)  # wrong
    WaitingRoom(concurrency=1, breaker=5)  # wrong
    WaitingRoom(concurrency=1).set_limit(tims=1)  # wrong


def jobs(job: Call) -> None:
    defer(job, at=datetime.now(), deadline="1h", key=7, on_conflict="keep", on_commit=True)
    every("day at 09:00", job, timezone=timezone.utc, missed="skip", overlap=False)
    Schedule.create("nightly", 3600, job, missed="all")
    defer(job, on_conflict="kep")  # wrong
    defer(job, dealy=5)  # wrong
    defer(job, delay=datetime.now())  # wrong
    every("1h", job, missed="skp")  # wrong
    every("1h", job, overlaps=False)  # wrong
    Schedule.create("nightly", "1h", job, missed="al")  # wrong
    Batch(max_failure=1)  # wrong
    Workflow("w", kep="1d")  # wrong
    Workflow("w").step("b", job, afer="a")  # wrong
    on("order.*", job, were=bool)  # wrong


def streams(stream: Stream) -> None:
    stream.configure(retention="7d", max_events=None, schema={"type": "object"})
    Stream("orders", retension="7d")  # wrong
    stream.configure(retension="7d")  # wrong
    stream.configure(max_events="many")  # wrong
    stream.consumer("billing", leese=5)  # wrong


def settings() -> None:
    configure(store=Path("later.db"), namespace="shop", lease=30, timezone=None, allow_eviction=True)
    configure(namespce="shop")  # wrong
    configure(lease=[30])  # wrong


def after_the_response(app: Callable[..., Iterable[bytes]]) -> None:
    after_response(limited, 1)
    after_response(limited, user=1, inline=True)
    after_response(flush)
    after_response(flush(), inline=False)
    after_response(limited, "wrong")  # wrong
    after_response(limited, 1, inlin=True)  # wrong
    after_response(limited, 1, inline="yes")  # wrong
    after_response(limited(1))  # wrong
    WSGIMiddleware(app, thraeds=2)  # wrong


def matchers() -> None:
    be_only_performed(times=1, period=1, window="fixed", key="user", name="github")
    have_finished("failed", steps={"a": "skipped", "b": "expired"})
    be_only_performed(tims=1)  # wrong
    be_only_performed(times=1, period=1, window="slidng")  # wrong
    have_finished("faild")  # wrong
    have_finished(steps={"a": "skiped"})  # wrong
    be_complete(totl=1)  # wrong
    be_scheduled(dealy=1)  # wrong
