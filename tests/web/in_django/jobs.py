import time

from later_rq import waiting_room


def double(n):
    return n * 2


@waiting_room(times=1, period="1h")
def rare():
    return time.time()
