import os
import signal

import shop
from celery import Celery

import later_celery

app = Celery("shop", broker=shop.URL, backend=shop.URL)
app.conf.update(result_expires=None, worker_enable_remote_control=False)
later_celery.configure(app=app)


@app.task
def plain(name):
    return shop.note(name)


@app.task
@shop.room
def limited(name):
    return shop.note(name)


@app.task
@shop.closed
def parked(name):
    return shop.note(name)


@app.task(bind=True)
def retried(self, name, last=False, **options):
    if self.request.retries:
        return shop.note(name)
    if last:
        os.kill(os.getpid(), signal.SIGTERM)
    raise self.retry(countdown=0, **options)


@app.task(bind=True)
def replaced(self, name):
    return self.replace(plain.si("first-half").set(queue="next") | plain.si(name).set(queue="next"))
