"""The settings of the checks in this folder, and of their workers."""

import os
from pathlib import Path

_FOLDER = Path(os.environ["WEB_FOLDER"])

SECRET_KEY = "for tests"
ALLOWED_HOSTS = ["testserver"]
INSTALLED_APPS = ["django_rq"]
ROOT_URLCONF = "tests.web.in_django.urls"
MIDDLEWARE = ["later_plugins.web.DjangoMiddleware"]
DATABASES = {name: {"ENGINE": "django.db.backends.sqlite3", "NAME": _FOLDER / name} for name in ("default", "other")}
RQ = {"WORKER_CLASS": "later_rq.Worker", "QUEUE_CLASS": "later_rq.django.Queue"}
RQ_QUEUES = {
    "default": {"URL": os.environ["WEB_REDIS"], "DEFAULT_TIMEOUT": 77, "DEFAULT_RESULT_TTL": 999},
    "plain": {"URL": os.environ["WEB_REDIS"], "DEFAULT_TIMEOUT": 88, "QUEUE_CLASS": "later_rq.Queue"},
}
