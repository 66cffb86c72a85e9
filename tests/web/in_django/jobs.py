import time

from later_rq import waiting_room


def double(n):
    return n * 2


def triple(n):
    return n * 3


@waiting_room(times=1, period="1h")
def rare():
    return time.time()
