"""Async senders: what they send, what they take along, and that the loop runs on meanwhile."""

import asyncio
import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from celery import Celery, Task

import later_celery
from later_plugins import (
    Batch,
    BatchResults,
    ConfigurationError,
    JobHandle,
    StoreUnavailable,
    Stream,
    Workflow,
    defer_async,
    emit_async,
)
from later_plugins.storage.base import waiting_up_to
from later_plugins.testing import have_run
from tests.support.rig import running
from tests.support.servers import RedisServer
from tests.support.waiting import wait_until

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
tenant = contextvars.ContextVar("tenant", default=None)


class TenantTask(Task):
    def apply_async(self, *args, headers=None, **options):
        return super().apply_async(*args, headers={"tenant": tenant.get(), **(headers or {})}, **options)


app = Celery("async", broker="memory://", set_as_current=False)


@app.task(base=TenantTask, bind=True)
def origin(self):
    return [self.request.tenant, self.request.parent_id]


@app.task
def parent():
    return asyncio.run(defer_async(later_celery.call(origin))).id


async def until(condition):
    for _ in range(3_000):
        if condition():
            return
        await asyncio.sleep(0.01)
    raise AssertionError("it never happened")


def test_a_reminder_is_sent_found_moved_and_cancelled(sim):
    async def view():
        job = await defer_async(sim.call(sim.task(), 1), delay="1h", key="k")
        assert await JobHandle.find_async(key="k") == job
        before = await job.due_async()
        assert await job.reschedule_async(delay="2h")
        assert (await job.due_async() - before).total_seconds() == 3_600
        assert await job.cancel_async()
        with pytest.raises(ConfigurationError, match="not both"):
            await defer_async(sim.call("task0"), delay=1, at="2099-01-01T00:00Z")
        return await job.status_async()

    assert asyncio.run(view()) == "cancelled"


def test_events_and_workflows_are_sent(sim):
    flow = Workflow("flow")
    flow.step("only", sim.call(sim.task(), 1))

    async def view():
        return await emit_async("paid", {"n": 1}), await Stream("s").publish_async("seen"), await flow.start_async()

    paid, seen, run = asyncio.run(view())
    sim.drain()
    assert (paid.data, seen.type, run.results()) == ({"n": 1}, "seen", {"only": 1})


def test_a_batch_takes_every_kind_of_iterable_and_does_not_wait_for_a_slow_one(sim):
    task = sim.task()

    async def slow():
        yield "first", sim.call(task, "first")
        await until(lambda: len(sim.queue) == 4)
        for number in range(210):
            yield number, sim.call(task, number)
        raise LookupError

    async def view():
        async with Batch("b") as batch:
            await asyncio.gather(*(batch.add_async(sim.call(task, key), key) for key in "ab"))
            await batch.extend_async({"c": sim.call(task, "c")})
            with pytest.raises(LookupError):
                await batch.extend_async(slow())

    asyncio.run(view())
    status = BatchResults("b").status()
    assert (status.total, status.open, status.aborted) == (214, False, False)


@pytest.mark.parametrize("held_in", ["__enter__", "extend"])
def test_a_cancelled_block_returns_at_once_and_its_batch_is_closed_as_aborted(sim, held_in):
    task, held, released = sim.task(), threading.Event(), threading.Event()

    def hold(where):
        if where == held_in:
            held.set()
            released.wait(30)

    def endless():
        while True:
            hold("extend")
            yield sim.call(task)

    class Slow(Batch):
        def __enter__(self):
            super().__enter__()
            hold("__enter__")
            return self

    async def view():
        async with Slow("b") as batch:
            await batch.extend_async(endless())

    async def cancel():
        sending = asyncio.create_task(view())
        await until(held.is_set)
        sending.cancel()
        await until(sending.cancelled)

    asyncio.run(cancel())
    released.set()
    wait_until(lambda: BatchResults("b").status().aborted)
    assert BatchResults("b").status().total == 0


def test_the_tenant_the_app_and_the_running_task_go_along(later):
    async def view():
        tenant.set("north")
        with later_celery.using(app):
            return await (await defer_async(later_celery.call(origin), delay="1h"))

    assert asyncio.run(view()) == ["north", None]
    sender = later_celery.defer(later_celery.call(parent))
    assert JobHandle(sender.result()).result() == [None, sender.id]
    assert origin == have_run(2)


async def ticks_during(awaitable):
    """Its result, and how often the loop and its executor's one thread got round to other work meanwhile."""
    loop, work, ticks = asyncio.get_running_loop(), asyncio.ensure_future(awaitable), 0
    loop.set_default_executor(ThreadPoolExecutor(1))
    while not work.done():
        await asyncio.sleep(0.005)
        await asyncio.to_thread(int)
        ticks += 1
    return work.result(), ticks


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis"])
@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_the_loop_runs_on_while_redis_is_stopped_or_silent(request, setup, fault):
    with RedisServer() as server, running(request, setup, redis_server=server, backend=False) as rig:
        job = rig.call("echo", 1)

        async def fill():
            async with Batch() as batch:
                await batch.add_async(job)

        async def senders():
            others = fill(), emit_async("paid"), JobHandle("some").cancel_async()
            return await asyncio.gather(*others, *(defer_async(job) for _ in range(300)), return_exceptions=True)

        getattr(server.process, fault)()
        with waiting_up_to(0.5):
            errors, ticks = asyncio.run(ticks_during(senders()))
        assert {type(error) for error in errors} == {StoreUnavailable}
        assert ticks >= 10

        if fault == "freeze":
            server.process.resume()
        server.start()
        assert asyncio.run(defer_async(job, delay="1h")).status() == "scheduled"


@pytest.mark.parametrize("setup", ["celery-redis-sqlite", "rq-redis-sqlite"])
def test_the_loop_runs_on_while_the_broker_is_silent(request, setup):
    with RedisServer() as server, running(request, setup, redis_server=server, backend=False) as rig:

        async def send():
            server.process.freeze()
            asyncio.get_running_loop().call_later(0.5, server.process.resume)  # which a blocked loop would never do
            return await defer_async(rig.call("echo", 1))

        job, ticks = asyncio.run(ticks_during(send()))
        assert (job.status(), ticks >= 10) == ("queued", True)


FIRST_USE = """
import asyncio, sys, threading
from tests.workers.app import echo, later

Batch, call, defer_async, emit_async = later.Batch, later.call, later.defer_async, later.emit_async
room = later.WaitingRoom("first", times=5, period=1)
on_the_loop = []
getattr(echo, "name", None)  # Celery sets its app up when a task is first touched

def watch(event, details):
    if event in ("import", "open", "socket.connect", "sqlite3.connect"):
        if threading.current_thread() is threading.main_thread():
            on_the_loop.append((event, details[0]))

async def view():
    sys.addaudithook(watch)
    await defer_async(call(echo, 1), key="k")
    async with Batch(on_complete=call(echo)) as batch, room.enter():
        await batch.add_async(call(echo, 2))
    await emit_async("paid")
    print("on the loop:", on_the_loop, flush=True)

asyncio.run(view())
"""


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis", "local-sqlite-sqlite"])
def test_the_first_use_neither_imports_nor_connects_on_the_loop(request, setup):
    with running(request, setup) as rig:
        (rig.folder / "first_use.py").write_text(FIRST_USE)
        process = rig.start("first_use")
        assert (process.wait(), "on the loop: []" in process.log) == (0, True), process.log
