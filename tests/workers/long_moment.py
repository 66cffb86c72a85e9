"""Has a Celery worker keep a slot for its broker's next message for longer than a busy machine can hold that up."""

from later_celery import dispatcher

assert dispatcher._BROKERS_MOMENT < 0.1
dispatcher._BROKERS_MOMENT = 0.1
