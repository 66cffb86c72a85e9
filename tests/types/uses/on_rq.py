from celery.schedules import crontab
from redis import Redis
from typing_extensions import assert_type

from later_rq import Queue, call, configure, defer, waiting_room
from later_rq.django import Queue as DjangoQueue


@waiting_room(times=1, period=1)
def double(number: int, exact: bool = True) -> float:
    return number * 2


async def fetch(url: str) -> bytes:
    return url.encode()


def report(batch_id: str) -> None: ...


def calls(queue: Queue) -> None:
    assert_type(defer(call(double, 1).set(queue=queue, result_ttl=5)).result(), float)
    assert_type(defer(call(fetch, "u")).result(), bytes)
    call(double, "wrong")  # wrong
    defer(call(double, 1), on_conflict="kep")  # wrong


def methods(queue: Queue, django_queue: DjangoQueue) -> None:
    assert_type(queue.defer(double, 1, delay="10m").result(), float)
    assert_type(queue.defer(fetch, "u").result(), bytes)
    assert_type(queue.defer(call(double, 1), key=1).result(), float)
    assert_type(django_queue.defer(double, 1, False, on_commit=False).result(), float)
    queue.defer("shop.double", 1)
    queue.defer(double, args=[1])
    queue.defer(double, kwargs={"number": 1})
    queue.every(crontab(minute=0), double, 1, name="hourly")
    queue.every("1h", call(double, 1))
    queue.every("1h", double, kwargs={"number": 1})
    queue.batch(on_complete=call(report), max_failures=0)
    queue.defer(double, "wrong")  # wrong
    queue.defer(double)  # wrong
    queue.defer(call(double, 1), 2)  # wrong
    queue.defer(double, 1, dealy="10m")  # wrong
    django_queue.defer(double, 1, on_conflict="kep")  # wrong
    queue.every("1h", double, "wrong")  # wrong
    queue.every("1h", double, 1, missed="skp")  # wrong
    queue.batch(max_failure=0)  # wrong


def settings() -> None:
    configure(connection=Redis(), serializer="json", queue="default", lease="1m")
    configure(conection=Redis())  # wrong
