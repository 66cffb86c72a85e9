import pytest

from later_plugins import BatchResults


@pytest.fixture
def tasks(sim):
    """``echo`` returns its argument, ``invert`` fails on zero, and the callbacks note what they saw."""

    class Tasks:
        seen = []  # noqa: RUF012
        echo = sim.task(name="echo")
        invert = sim.task(body=lambda number: 1 / number, name="invert")

        def callback(name):
            def body(bid):
                status = BatchResults(bid).status()
                Tasks.seen.append((name, status.succeeded, status.failed, status.cancelled))

            return sim.call(sim.task(body=body, name=name))

        callbacks = {"on_success": callback("success"), "on_complete": callback("complete")}  # noqa: RUF012

    return Tasks
