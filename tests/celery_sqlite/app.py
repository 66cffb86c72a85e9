"""The app that the workers of these tests run. Its tasks leave marks in the working directory."""

import os
import time
from pathlib import Path

from celery import Celery, group

from later_celery.sqlite import register

register()


def make_app(folder, backend=None, **settings):
    url = f"later+sqlite:///{Path(folder).resolve()}/jobs.sqlite3"
    app = Celery("sqlite-tests", broker=url, backend=backend or url, set_as_current=False)
    app.conf.update(broker_transport_options={"visibility_timeout": os.environ.get("LEASE", 30)}, **settings)

    def task(**options):
        return lambda function: app.task(name=function.__name__, shared=False, **options)(function)

    @task()
    def echo(value):
        return value

    @task()
    def add(left, right):
        return left + right

    @task()
    def fail():
        raise KeyError("on purpose")

    @task(acks_late=True)
    def nap(seconds):
        time.sleep(seconds)

    @task(acks_late=True, bind=True)
    def hold(self, name):
        """Note the start, then wait for a file called go-NAME."""
        with open(f"started-{name}", "a") as marks:
            marks.write(f"{self.request.hostname}\n")
        while not Path(f"go-{name}").exists():
            time.sleep(0.01)
        return self.request.delivery_info["redelivered"]

    @task(bind=True)
    def flaky(self):
        if self.request.retries < 2:
            raise self.retry(countdown=0.05)
        return self.request.retries

    @task(bind=True)
    def spread(self, count):
        return self.replace(group(echo.s(number) for number in range(count)))

    @task(bind=True)
    def grow(self, value):
        self.add_to_chord(echo.s(value))
        return value

    return app


if "WORKER" in os.environ:
    # Only a notification can wake these workers in time for a test, so one that is missed does not go unnoticed.
    from later_celery.sqlite import transport

    transport.LONGEST_SLEEP = 600
    app = make_app(".", os.environ.get("BACKEND"))
