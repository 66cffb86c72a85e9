"""Limited bodies that are reached in roundabout ways, and jobs that look at themselves."""

import asyncio
import functools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

from tests.workers.app import HOST, hold, later, note, task, times_seen

account = ContextVar("account")


def hourly(name, times=1, **options):
    return later.WaitingRoom(name, times=times, period="1h", **options)


def with_session(function):
    @functools.wraps(function)
    def outer(*args, **kwargs):
        try:
            return function("session", *args, **kwargs)
        except Exception:
            note("swallowed")

    return outer


slot = hourly("slot", 10, concurrency=1)
paced = later.WaitingRoom("paced", times=1, period=0.3)


@slot
def in_slot(value):
    note("in slot", value)


@task
@slot
def holds_the_slot(name):
    note("holding", name)
    hold(name)
    in_slot(name)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(in_slot, name).result()


@paced
def step(value):
    note("step", value)


@task
@paced
def steps(value):
    step(value)


@task
def plain_steps(count):
    for number in range(count):
        step(f"plain {number}")


def shop_of(shop):
    note("key function", shop, pid=os.getpid())
    return shop


pages_room = hourly("pages", key=shop_of)


@task(typing=False)
@with_session
@pages_room
def pages(session, shop, page=1):
    note("pages", [shop, page])


@task
@hourly("ticks", 1000, key=shop_of)
def tick(shop):
    note("tick", pid=os.getpid())


@task
@hourly("heard", 1000, key=lambda event: shop_of(event.type))
def heard(event):
    note("heard")


if os.environ.get("RIG_PUMPS"):
    later.every("1s", later.call(tick, "scheduled"), name="tick")
    later.on("guest.*", later.call(heard))

if HOST == "rq":
    import rq

    class Shop:
        def __init__(self, name):
            self.name = name

        @hourly("shops", key=lambda self: self.name)
        def sync(self):
            note("sync", self.name)

    class InAccount(rq.job.Job):
        def _execute(self):
            account.set("a")
            return self.func("session", *self.args, **self.kwargs)

    @hourly("accounts", key=lambda shop: [account.get(), shop])
    def in_account(session, shop, page=1):
        note("in account", [shop, page])

    shared = hourly("shared")

    @shared
    def first():
        pass

    @shared
    def second():
        pass


if HOST == "celery":
    import celery
    import celery.signals
    from celery.exceptions import Reject
    from celery_batches import Batches

    from tests.workers.app import app

    @later.WaitingRoom("above", times=1, period=0.3)
    @task
    def above(value):
        note("above", value)

    family = hourly("family", 10)

    class Parent(celery.Task):
        @family
        def run(self):
            note("parent")

    class Bare(Parent):
        name = "bare"

        def run(self):
            super().run()

    class Limited(Parent):
        name = "limited"

        @family
        def run(self):
            super().run()

    bare, limited = app.register_task(Bare()), app.register_task(Limited())

    class InAccount(celery.Task):
        typing = False

        def __call__(self, *args, trace=None, **kwargs):
            token = account.set("a")
            try:
                return super().__call__("session", *args, **kwargs)
            finally:
                account.reset(token)

    @task(base=InAccount, bind=True)
    @hourly("accounts", key=lambda self, shop: [account.get(), self.name, shop])
    def in_account(self, session, shop, page=1):
        note("in account", [shop, page])

    @task(base=Batches, flush_every=2, flush_interval=0.2)
    @later.WaitingRoom("flushes", times=1, period=0.3)
    def flush(requests):
        note("flush", [request.args[0] for request in requests])

    def describe(self):
        request = self.request
        return {name: request.get(name) for name in ("eta", "headers", "delivery_info", "retries", "expires")}

    plain_request = task(describe, bind=True, name="plain_request")
    parked_request = task(later.waiting_room(times=100, period=1)(describe), bind=True, name="parked_request")

    @task(bind=True, acks_late=True)
    @later.waiting_room(times=100, period=1)
    def requeued(self, stores_result):
        note("requeued", self.request.id)
        if stores_result:
            self.backend.store_result(self.request.id, "stored", "SUCCESS")
        if not self.request.delivery_info["redelivered"]:
            raise Reject(requeue=True)
        return "ran again"

    @task(bind=True)
    def retried(self):
        if not self.request.retries:
            raise self.retry(countdown=0.1)
        return self.request.eta

    @task(bind=True, autoretry_for=(OSError,), default_retry_delay=0)
    @later.waiting_room(times=100, period=1, key="name")
    async def awaits(self, name, meets=None):
        note("awaits", name)
        if times_seen("awaits", name) == 1:
            raise later.RetryAfter(0.1)
        if times_seen("awaits", name) == 2:
            raise OSError("not yet")
        while meets and times_seen("awaits", meets) < 3:
            await asyncio.sleep(0.01)

        async def own_id():
            return self.request.id

        (seen,) = await asyncio.gather(own_id())
        return {"id": seen, "loop": [os.getpid(), id(asyncio.get_running_loop()), threading.get_ident()]}

    @task
    async def doubles(number):
        await asyncio.sleep(0)
        return 2 * number

    class Awaiting(celery.Task):
        def __call__(self, *args, **kwargs):
            return asyncio.run(self.run(*args, **kwargs))

    @task(base=Awaiting)
    @later.waiting_room(times=100, period=1, key=lambda value: value)
    async def awaited_by_its_class(value):
        return value

    @task(base=InAccount)
    @later.waiting_room(times=100, period=1)
    async def async_in_account(session):
        return [session, account.get()]

    @task(rate_limit="1/h")
    @later.waiting_room(times=100, period=1)
    def also_rate_limited(value):
        note("also rate limited", value)

    @task(on_success=lambda *_: os._exit(1))
    def dies_after_returning():
        return "returned"

    @task(bind=True, acks_late=True, acks_on_failure_or_timeout=False)
    @later.waiting_room(times=1, period=0.3)
    def rejected(self, how):
        raise Reject(requeue=False) if how == "reject" else OSError(how)

    @task(bind=True)
    @later.waiting_room(times=100, period=1)
    def own_properties(self):
        return self.request.properties

    signalled = hourly("signalled", 100, concurrency=1)

    @signalled
    def from_a_hook(): ...

    class Hooked(celery.Task):
        def before_start(self, *_):
            from_a_hook()

        on_success = after_return = before_start

    @task(base=Hooked, name="hooked")
    @signalled
    def hooked(): ...

    @task(base=Hooked, name="hooked_plain")
    def hooked_plain(): ...

    def on_signal(sender, **_):
        if sender.name.startswith("hooked"):
            from_a_hook()

    def after_ours(sender, **_):
        if sender.name.startswith("hooked"):
            from_a_hook()
            note("hooks ran", sender.name)

    for signal in (celery.signals.task_prerun, celery.signals.task_success, celery.signals.task_postrun):
        signal.connect(on_signal)

    @celery.signals.worker_process_init.connect
    def connect_late(**_):
        celery.signals.task_postrun.connect(after_ours)
