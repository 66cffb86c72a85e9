from datetime import timedelta
from typing import Any

from typing_extensions import assert_type

from later_plugins import Batch, Call, Event, JobHandle, PartialCall, Stream, Workflow, call, defer, every, journal, on


def double(number: int, *, exact: bool = True) -> float:
    return number * 2


def label(number: int, text: str) -> str:
    return f"{text}{number}"


async def fetch(url: str) -> bytes:
    return url.encode()


def report(batch_id: str, copies: int = 1) -> None: ...


def notify(event: Event, channel: str) -> None: ...


class Mailer:
    @classmethod
    def send(cls, address: str) -> bool:
        return bool(address)


def arguments_fit_the_function() -> None:
    call(double, 1)
    call(double, number=1, exact=False)
    call("shop.tasks.double", "anything", at="all")
    call(Mailer.send, "a@example.com")
    call(double, "wrong")  # wrong
    call(double, 1, 2)  # wrong
    call(double, 1, exakt=True)  # wrong
    call(double)  # wrong
    call(label, "wrong")  # wrong
    call(fetch, 1)  # wrong
    call(Mailer.send, 1)  # wrong
    call(double(1))  # wrong
    journal("step", double, "wrong")  # wrong


async def results_have_the_functions_type() -> None:
    assert_type(defer(call(double, 1)).result(), float)
    assert_type(defer(call(fetch, "u")).result(), bytes)
    assert_type(defer(call(double, 1).set(queue="slow", expires=5)).result(timeout="5s"), float)
    assert_type(await defer(call(double, 1)), float)
    assert_type(await defer(call(fetch, "u")).result_async(), bytes)
    assert_type(defer(call("shop.tasks.double", 1)).result(), Any)
    assert_type(JobHandle("id").result(), Any)
    assert_type(journal("step", double, 1), float)
    assert_type(await journal("step", fetch, "u"), bytes)
    defer(call(double, 1)).result().upper()  # wrong


def annotations_need_no_parameter(job: Call, handle: JobHandle, callback: PartialCall) -> list[JobHandle]:
    annotations_need_no_parameter(call(double, 1), defer(job), call(report))
    annotations_need_no_parameter(job, handle, call(double, 1))
    return [handle, defer(call(double, 1)), defer(call(fetch, "u"))]


def options_of_a_call() -> None:
    call(double, 1).set(queue="slow", retries=3, timeout=timedelta(minutes=1), priority=5, tags=["a"])
    call(double, 1).set(retries="3")  # wrong
    call(report).set(priority="high")  # wrong


def callbacks_are_given_their_first_argument() -> None:
    Batch(on_success=call(report), on_complete=call(report, 2).set(queue="reports"))
    on("order.*", call(notify, "sales"))
    Stream("orders").subscribe(call(notify, channel="sales"), group="sales")
    Batch(on_success=call(report, 2.5))  # wrong
    on("order.*", call(notify, 1))  # wrong
    on("order.*", call(notify))  # wrong


def other_calls_are_not() -> None:
    defer(call(report))  # wrong
    every("1h", call(notify, "sales"))  # wrong
    Batch().add(call(report))  # wrong
    Workflow("w").step("a", call(report))  # wrong


def a_function_is_not_a_call() -> None:
    defer(double)  # wrong
    defer(call(double, 1), 2)  # wrong
    every("1h", double)  # wrong
    on("order.*", notify)  # wrong
    Batch(on_complete=report)  # wrong
    Batch().add(double)  # wrong
    Batch().extend([double])  # wrong
    Batch().extend(call(double, 1))  # wrong
    Stream("orders").subscribe(notify, group="sales")  # wrong
    Workflow("w").step("a", double)  # wrong


def many_members(batch: Batch) -> None:
    batch.extend(call(double, n) for n in range(3))
    batch.extend([call(double, 1), call(fetch, "u")])
    batch.extend((n, call(double, n)) for n in range(3))
    batch.extend({f"n{n}": call(double, n) for n in range(3)})
