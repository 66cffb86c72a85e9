"""A limited job for RQ, in a room that is never full."""

from later_rq import WaitingRoom

room = WaitingRoom("api", times=1_000_000, period="1s")


@room
def limited(number: int) -> int:
    return number
