"""Run by the old version: a real worker leaves every kind of message in a real broker."""

import subprocess
import sys

import shop
from celery_shop import app, limited, parked, plain, replaced, retried

import later_plugins as lp
from later_celery import call
from later_celery.host import host_of
from later_plugins.jobs.store import job_store
from later_plugins.runtime.pump import Pump
from later_plugins.storage.current import current_store

shop.closed.pause()
parked.apply_async(["stock"], task_id="stock")
with app.connection() as connection:
    stock = app.amqp.queues["celery"](connection.default_channel).get()
    stock.requeue()
for name in ("noticed", "unnoticed"):
    parked.apply_async([name], task_id=name)
plain.apply_async(["result"], task_id="result")
lp.defer(call(plain, "done"), key="done")
lp.defer(call(retried, "moved-retry", queue="next"), key="moved-retry")
lp.defer(call(replaced, "replaced"), key="replaced")
lp.defer(call(retried, "retry", last=True), key="retry")
worker = ["-A", "celery_shop", "worker", "-P", "solo", "-n", "old@shop", "--without-gossip", "--without-mingle"]
subprocess.run([sys.executable, "-m", "celery", "-q", *worker], check=True, timeout=60)

pump = Pump(host_of(app), "old@shop", lambda: ["celery"], list)
pump.beat()
lp.defer(call(limited, "permitted"), key="permitted")
lp.defer(call(plain, "published"), key="published")
lp.defer(call(plain, "astray"), key="astray").cancel()
lp.defer(call(parked, "parked"), key="parked")
lp.JobHandle("noticed").cancel()
pump.tick()
lp.defer(call(plain, "deferred"), key="deferred", delay="1h")
lp.JobHandle("unnoticed").cancel()
pump.stop()
with app.producer_or_acquire() as producer:  # as if the acknowledgement of the parked message had been lost
    kinds = {"content_type": stock.content_type, "content_encoding": stock.content_encoding}
    producer.publish(stock.body, routing_key="celery", exchange="", headers=stock.headers, **kinds)

records = {stored.job.key or stored.job.id: stored.job for stored in job_store(current_store()).scan()}
assert records["permitted"].permit
assert records["retry"].resend
assert records["moved-retry"].retrying
assert records["replaced"].retrying
assert records["noticed"].notice
assert records["astray"].astray
