"""Run by the old version: a real worker leaves every kind of job in RQ."""

import redis
import rq
import shop

import later_plugins as lp
import later_rq
from later_plugins.core.hosts import default_host
from later_plugins.jobs.store import job_store
from later_plugins.runtime.pump import Pump
from later_plugins.storage.current import current_store
from later_rq import call

connection = redis.Redis.from_url(shop.URL)
later_rq.configure(connection=connection)
queue = rq.Queue(connection=connection)

shop.closed.pause()
for name in ("stock", "unnoticed"):
    queue.enqueue(shop.parked, name, job_id=name)
lp.defer(call(shop.plain, "done"), key="done")
later_rq.Worker([queue], connection=connection).work(burst=True, logging_level="CRITICAL")
lp.defer(call(shop.twice, "retry").set(retries=1), key="retry")
later_rq.Worker([queue], connection=connection).work(burst=True, max_jobs=1, logging_level="CRITICAL")

pump = Pump(default_host(), "old", lambda: ["default"], list)
pump.beat()
lp.defer(call(shop.limited, "permitted"), key="permitted")
lp.defer(call(shop.plain, "published"), key="published")
lp.defer(call(shop.plain, "astray"), key="astray").cancel()
lp.defer(call(shop.parked, "parked"), key="parked")
lp.defer(call(shop.plain, "deferred"), key="deferred", delay="1h")
parent = rq.Queue("next", connection=connection).enqueue(shop.plain, "parent", job_id="parent")
lp.defer(call(shop.plain, "child").set(depends_on=parent), key="child")
flow = lp.Workflow("flow")
flow.step("step", call(shop.plain, "step").set(depends_on=parent), delay="1h")
flow.step("next", call(shop.plain, "next-step").set(depends_on=parent), after="step")
flow.start()
lp.JobHandle("unnoticed").cancel()
pump.stop()

records = {stored.job.key or stored.job.id: stored.job for stored in job_store(current_store()).scan()}
assert records["permitted"].permit
assert records["retry"].retrying
assert records["unnoticed"].notice
assert records["astray"].astray
