import pytest

from later_plugins import Batch, Schedule, Workflow, defer, emit, every, on


def _member(call):
    with Batch() as batch:
        batch.add(call)


def _callback(call):
    with Batch(on_success=call):
        pass


def _step(call):
    flow = Workflow("flow")
    flow.step("only", call)
    flow.start()


def _created(call):
    Schedule.create("hourly", "1h", call)


def _subscriber(call):
    on("ping", call)
    emit("ping", {})


WAYS = {
    "defer": defer,
    "member": _member,
    "callback": _callback,
    "step": _step,
    "created": _created,
    "every": lambda call: every("1h", call),
    "subscriber": _subscriber,
}


@pytest.fixture(params=WAYS)
def send(request, later):
    """Has a call run once, in each of the ways that there are."""

    def send(call):
        WAYS[request.param](call)
        later.advance("1h")

    send.way = request.param
    return send
