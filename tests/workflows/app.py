"""Steps for real workers of every host."""

from tests.workers.app import FOLDER, HOST, hold, later, note, task, times_seen

if HOST == "celery":
    from tests.workers.app import app  # noqa: F401


def charge(order):
    note("charged", order)
    return {"receipt": times_seen("charged", order)}


@task
def add(number):
    step = later.current_step()
    note("step", step.name, run=step.run.id)
    return number + step.inputs["base"] + sum(step.results.values())


@task
def pay(order):
    receipt = later.journal("charge", charge, order)
    if not (FOLDER / order).exists():
        raise OSError("not yet")
    note("paid", order)
    return receipt["receipt"]


@task
@later.waiting_room(times=100, period=1)
def pay_limited(order):
    return pay(order)


@task(autoretry_for=(OSError,), default_retry_delay=0)
def pay_twice(order):
    note("receipt", order, **later.journal("charge", charge, order))
    if times_seen("receipt", order) == 1:
        raise OSError("once more")


@task
def pay_slowly(order):
    receipt = later.journal("charge", charge, order)
    note("holding", order)
    hold(order)
    return receipt["receipt"]
