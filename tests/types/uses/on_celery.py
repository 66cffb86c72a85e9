from celery import Celery, Task, shared_task
from celery.schedules import crontab
from typing_extensions import assert_type

from later_celery import Batch, Schedule, TaskMixin, call, configure, defer, every, using, waiting_room
from later_plugins.testing import be_scheduled

app = Celery()


@shared_task
@waiting_room(times=1, period=1)
def double(number: int) -> float:
    return number * 2


@waiting_room(times=1, period=1)
@shared_task(bind=True)
def bound(self: "Task[[int], str]", /, number: int) -> str:
    return str(number)


@shared_task
async def fetch(url: str) -> bytes:
    return url.encode()


@shared_task
def report(batch_id: str) -> None: ...


@app.task
def of_the_app(number: int) -> int:
    """The stubs keep nothing of its signature, so only right uses can be tried."""
    return number


def calls() -> None:
    assert_type(defer(call(double, 1)).result(), float)
    assert_type(defer(call(bound, 1)).result(), str)
    assert_type(defer(call(fetch, "u")).result(), bytes)
    assert_type(defer(double.s(1)).result(), float)
    assert_type(defer(call(double.s(), 1)).result(), float)
    print(defer(call(of_the_app, 1).set(countdown=5)).result() + 1)
    Batch(on_success=call(report), on_complete=report.s()).extend(double.s(n) for n in range(3))
    call(double, "wrong")  # wrong
    call(bound, "wrong")  # wrong
    call(double, numbr=1)  # wrong
    defer(double)  # wrong
    defer(of_the_app)  # wrong
    defer(double.delay(1))  # wrong


def crontabs(task: TaskMixin) -> None:
    every(crontab(minute=0), call(double, 1))
    Schedule.create("hourly", crontab(minute=0), double.s(1))
    task.every(crontab(minute=0), 1, name="hourly")
    be_scheduled(crontab(minute=0))
    every(crontab, call(double, 1))  # wrong


def methods(task: TaskMixin) -> None:
    task.defer(1, kwargs={"exact": True}, delay="10m", on_conflict="keep")
    task.defer(1, dealy="10m")  # wrong
    task.defer(1, on_conflict="kep")  # wrong
    task.every("1h", missed="skp")  # wrong


def settings() -> None:
    configure(app=app, namespace="shop")
    using(app)
    configure(ap=app)  # wrong
    configure(app="shop")  # wrong
