"""The claims of docs/guarantees.md. Each check yields what it finds against one, and allows nothing for load."""

import re
from collections import Counter, defaultdict

from later_plugins.core.messages import ENDED

from .evidence import owned

# A stream's name and its next offset stay until the stream is deleted.
PERMANENT = ("streams", "later_streams", "stream:orders:log")
# Celery's SQLite broker keeps its queues, and the leases of killed workers until another worker opens it.
PERMANENT += tuple(f"later_broker_{name}" for name in ("exchanges", "queues", "bindings", "leases", "users"))

# Those that the load raises, and those of a worker or child that was killed or frozen.
EXPECTED_FAILURES = ("ValueError", "Lost", "WorkerLostError")
# RQ fails a job when its own bookkeeping around the body fails.
RQ_FAILURES = ("ConnectionError", "BusyLoadingError", "OutOfMemoryError")

_FATAL = re.compile(r"(Unrecoverable error|unhandled exception, quitting).*?(?=\n\[?\d\d|\Z)", re.DOTALL)


def _starts(job):
    return [time for time, state, *_ in job["history"] if state == "running"]


def _succeeded_late(job):
    """Its worker was taken for dead, and then reported that the body had returned."""
    return job.get("state") == "succeeded" and job["history"][-2][1] != "running"


def _bodies(seen, **where):
    bodies = defaultdict(list)
    for note in sorted(seen.notes["began"], key=lambda note: note["at"]):
        if where.items() <= note.items():
            bodies[note["id"]].append(note)
    return bodies


def rates(seen):
    """A start is charged between its line in the history and its body, so no period holds more such spans."""
    spans = defaultdict(list)
    for job_id, bodies in _bodies(seen, value="metered").items():
        for start, body in zip(_starts(seen.jobs[job_id]), bodies, strict=False):
            if start > body["at"] + 1:
                yield f"{job_id} ran before the store started it"
            spans["everyone", seen.app.TIMES].append((body["at"], start))
            spans[body["tenant"], seen.app.TIMES_A_TENANT].append((body["at"], start))
    for (name, times), found in spans.items():
        for _, opens in found:
            count = sum(opens <= start and body < opens + seen.app.PERIOD * 1000 - 1 for body, start in found)
            if count > times:
                yield f"{count} starts for {name} in the period from {opens}, and the limit is {times}"


def concurrency(seen):
    """A job that was taken for lost has given up its slot, though its body may go on."""
    jobs = {job_id for job_id, job in seen.jobs.items() if job["state"] == "succeeded" and len(_starts(job)) == 1}
    jobs = {job_id for job_id in jobs if not _succeeded_late(seen.jobs[job_id])}
    notes = [note for note in seen.notes["began"] + seen.notes["ended"] if note["value"] == "slow"]
    running = 0
    for note in sorted(notes, key=lambda note: note["at"]):
        if note["id"] in jobs:
            running += 1 if note["kind"] == "began" else -1
            if running > seen.app.CONCURRENCY:
                yield f"{running} jobs ran at once at {note['at']}"


def jobs(seen):
    """A job sent in the host's own way is only as safe as the host until it has a record, and is checked from then."""
    for job_id in {note["value"] for note in seen.notes["job"]} - seen.jobs.keys():
        yield f"{job_id} was accepted and has no record"
    finished = {note["id"] for note in seen.notes["ended"]}
    for job_id, job in seen.jobs.items():
        if job["state"] == "succeeded" and job_id not in finished:
            yield f"{job_id} succeeded without running"
        elif job["state"] != "succeeded" and not (job["state"] == "failed" and job["failure"]):
            yield f"{job_id} neither succeeded nor failed with a reason: {job}"
        elif job["failure"] and job["failure"]["type"] not in EXPECTED_FAILURES and not _failed_by_rq(job):
            yield f"{job_id} failed for no good reason: {job['failure']}"
    yield from (f"a sender got an error that is not ours: {note['value']}" for note in seen.notes["crash"])


def _failed_by_rq(job):
    return job["failure"]["type"] in RQ_FAILURES and _raised_in(job["failure"]["traceback"]) == "rq"


def copies(seen):
    for job_id, bodies in _bodies(seen).items():
        job = seen.jobs.get(job_id, {"history": []})
        if len(bodies) > len(_starts(job)):
            yield f"{job_id} ran {len(bodies)} times: {job}"
        if sum(state in ENDED for _, state, *_ in job["history"]) > 1 + job.get("attempt", 0) + _succeeded_late(job):
            yield f"{job_id} ended more than once: {job}"


def batches(seen):
    members, callbacks = defaultdict(Counter), Counter(job["owner"]["id"] for job in owned(seen.jobs, "callback"))
    # A success that comes after its batch has ended ends it again, as a retried member does.
    reopened = Counter(job["owner"]["id"] for job in owned(seen.jobs, "member") if _succeeded_late(job))
    for job in owned(seen.jobs, "member"):
        members[job["owner"]["id"]][job["state"]] += 1
    for note in seen.notes["batch"]:
        if members[note["value"]].total() != note["total"]:
            yield f"{note['value']} was given {note['total']} members, and has {members[note['value']]}"
    for bid, status in seen.batches.items():
        if not status.done or Counter(succeeded=status.succeeded, failed=status.failed) != members[bid]:
            yield f"{bid} is {status}, and its members are {members[bid]}"
        if not 1 <= callbacks[bid] <= 1 + reopened[bid]:
            yield f"{bid} launched {callbacks[bid]} callbacks"


def runs(seen):
    steps = defaultdict(list)
    for job in owned(seen.jobs, "step"):
        steps[job["owner"]["id"], job["owner"]["key"]].append(job)
    for run_id, status in seen.runs.items():
        if not status.done:
            yield f"{run_id} has not ended: {status.states}"
        for name, parents in seen.app.STEPS.items():
            free = all([job["state"] for job in steps[run_id, parent]] == ["succeeded"] for parent in parents)
            if len(steps[run_id, name]) != free:
                yield f"{run_id} has {len(steps[run_id, name])} jobs for {name}: {status.states}"


def occurrences(seen):
    fired = Counter(job["owner"]["at"] for job in owned(seen.jobs, "schedule"))
    for time in range(min(fired), max(fired) + 1, 1000):
        if fired[time] != 1:
            yield f"the occurrence at {time} fired {fired[time]} times"


def events(seen):
    logged = Counter(event.data for event in seen.events)
    for name in {*logged, *(note["value"] for note in seen.notes["event"])}:
        if logged[name] != 1:
            yield f"the event {name} is in the log {logged[name]} times"
    launched = Counter(job["owner"]["id"] for job in owned(seen.jobs, "event"))
    yield from (f"{event.id} became {launched[event.id]} jobs" for event in seen.events if launched[event.id] != 1)


def leaks(seen):
    yield from (f"{name} is left in the store" for name in seen.leftovers if name not in PERMANENT)


def recovery(seen):
    yield from (f"worker {number} did not recover" for number in seen.unanswered)
    for log in seen.last_words:
        if not quit_by_its_host(log):
            yield f"a worker quit:\n{log[-5000:]}"


def quit_by_its_host(log):
    """Whether it ended on trouble with Redis in Celery's or RQ's own code, as test_hosts.py shows that they do."""
    # `rq worker` gives no traceback for a timeout, or for a connection that fails as it starts.
    if "Redis connection timeout, quitting" in log:
        return True
    if fatal := _FATAL.search(log):
        log = fatal[0]
    elif re.search(r"^ERROR:root:.*\n\Z", log, re.MULTILINE):
        return True
    return _raised_in(log) in ("celery", "kombu", "rq") and "redis.exceptions." in log


def _raised_in(text):
    """The package, a host's or ours, that was innermost in the last traceback."""
    packages = re.findall(r'File ".*/(celery|kombu|rq|later_\w+)/', text.rpartition("Traceback (most recent")[2])
    return packages[-1] if packages else None


CHECKS = (rates, concurrency, jobs, copies, batches, runs, occurrences, events, leaks, recovery)


def violations(seen):
    return {check.__name__: found for check in CHECKS if (found := list(check(seen)))}
