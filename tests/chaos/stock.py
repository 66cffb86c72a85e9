"""A Celery application that knows nothing of later-plugins."""

import os
import time

from celery import Celery

app = Celery("stock", broker=os.environ["STOCK_BROKER"])


@app.task(name="nap")
def nap(seconds):
    time.sleep(seconds)
