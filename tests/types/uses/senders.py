"""Debounces, reminders and async senders."""

from collections.abc import AsyncIterator
from datetime import datetime

from later_plugins import Batch, Call, JobHandle, Stream, Workflow, call, defer, defer_async, emit_async


def double(number: int) -> int:
    return number * 2


def reminders(job: JobHandle[int]) -> datetime:
    defer(call(double, 1), key="k", delay="5s", max_wait="1m")
    defer(call(double, 1), key="k", on_conflict="keep_unfinished")
    defer(call(double, 1), key="k", max_wait=[1])  # wrong
    job.reschedule(at=datetime.now(), timezone="UTC", deadline="1h", on_commit=True)
    job.reschedule("1d")  # wrong
    job.reschedule(dealy="1d")  # wrong
    job.cancel(on_commit=1.5)  # wrong
    Batch(on_comit=True)  # wrong
    return job.due


async def view(calls: AsyncIterator[Call[int]], stream: Stream, flow: Workflow) -> int:
    job = await defer_async(call(double, 1), delay="10m")
    await defer_async(call(double, 1), on_conflict="kep")  # wrong
    len(await job)  # wrong
    await job.reschedule_async(delay="1d")
    await job.reschedule_async(dealy="1d")  # wrong
    await emit_async("paid", {"n": 1})
    await emit_async(7)  # wrong
    await stream.publish_async("paid", delay=1)
    await (await flow.start_async({"n": 1})).cancel_async()
    async with Batch(on_commit=True) as batch:
        await batch.extend_async(calls)
        await batch.add_async(double)  # wrong
        batch.extend(calls)  # wrong
    return await job
