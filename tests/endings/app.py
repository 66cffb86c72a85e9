"""Jobs that end in every way, and hooks that note what their host hears and in which process."""

import os

from later_plugins.runtime import reports
from tests.workers.app import HOST, hold, later, note, task, times_seen
from tests.workers.app import costly as costly
from tests.workers.app import echo as echo
from tests.workers.app import hourly as hourly
from tests.workers.app import hourly_room as hourly_room


def heard(kind, job_id, error=None):
    if os.environ.get("RIG_WORKER"):
        note(kind, job_id, error=str(error), pid=os.getpid())


if HOST == "celery":
    from celery import signals

    from tests.workers.app import app

    app.conf.task_track_started = True
    app.conf.task_annotations = {"*": {"on_failure": lambda _, error, job_id, *__: heard("on_failure", job_id, error)}}

    @task
    def errback(request, error, traceback):
        heard("callback", request.id, error)

    @signals.task_revoked.connect(weak=False, dispatch_uid="endings")
    def revoked(request, expired, **_):
        heard("revoked", request.id, "expired" if expired else "cancelled")

else:

    def errback(job, connection, kind, error, traceback):
        heard("callback", job.id, error)


@task
@later.WaitingRoom("held", times=100, period=1)
def held(name):
    note("held", name)
    hold(name)
    return name


@task
@later.WaitingRoom("keyed", times=100, period=1, key=lambda value: 1 / value)
def bad_key(value): ...


@task
@later.WaitingRoom("patient", times=100, period=1, key="name")
def told_to_wait(name, seconds):
    note("told", name)
    reports.MOST_TIMES = 2
    if name == "for ever" or times_seen("told", name) == 1:
        raise later.RetryAfter(seconds)


patient_room = later.WaitingRoom("patient", times=100, period=1, key="name")
