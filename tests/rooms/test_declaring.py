import asyncio
import inspect
import pickle

import pytest

from later_plugins import Breaker, ConfigurationError, RetryAfter, WaitingRoom, waiting_room
from later_plugins.rooms.task_rooms import TaskRooms


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "needs times= and period=, or concurrency="),
        ({"times": 10}, "times= needs period="),
        ({"period": 10}, "period= needs times="),
        ({"times": 10, "peroid": 1}, "did you mean 'period'"),
        ({"times": 0, "period": 1}, "at least 1"),
        ({"times": -1, "period": 1}, "negative"),
        ({"times": 1.5, "period": 1}, "whole number"),
        ({"times": True, "period": 1}, "not a number"),
        ({"times": 10**11, "period": 1}, "more than the limit"),
        ({"times": 1, "period": 0}, "more than zero"),
        ({"times": 1, "period": -1}, "negative"),
        ({"times": 1, "period": "10M"}, 'write "10m" for minutes'),
        ({"times": 1, "period": 1, "window": "slidng"}, "did you mean 'sliding'"),
        ({"times": 1, "period": 1, "window": "bucket"}, "burst="),
        ({"times": 1, "period": 1, "burst": 1}, "go together"),
        ({"times": 1, "period": 1, "cost": 0}, "more than zero"),
        ({"times": 1, "period": 1, "cost": 2}, "whole capacity"),
        ({"times": 1, "period": 1, "key": 7}, "argument's name"),
        ({"times": 1, "period": 1, "name": " "}, "name is empty"),
        ({"times": 1, "period": 1, "breaker": 5}, "Breaker"),
        ({"concurrency": 0}, "at least 1"),
        ({"concurrency": 1, "cost": "size"}, "no times="),
    ],
)
def test_a_bad_declaration_raises_where_it_is_written(options, cause):
    with pytest.raises(ConfigurationError, match=cause):
        waiting_room(**options)


def test_a_rate_may_stand_in_place_of_the_name():
    room = waiting_room("100/m", concurrency=5)
    assert (room.name, room.rule) == (None, waiting_room(times=100, period=60, concurrency=5).rule)
    assert WaitingRoom("100/m", times=1, period=1).name == "100/m"


def test_other_mistakes_are_named():
    with pytest.raises(ConfigurationError, match="by keyword"):
        waiting_room(lambda: None)
    with pytest.raises(ConfigurationError, match="did you mean 'tenant'"):
        waiting_room(times=1, period=1, key="tennant")(lambda tenant: None)
    with pytest.raises(ConfigurationError, match="at least 1"):
        Breaker(failures=0)
    room = WaitingRoom("twice", concurrency=1)
    with pytest.raises(ConfigurationError, match="same waiting room twice"):
        room(room(lambda: None))
    with pytest.raises(ConfigurationError, match="needs a room with a name"):
        waiting_room(concurrency=1).pause()
    with pytest.raises(ConfigurationError, match="has no keys"):
        room.pause(key="a")
    with pytest.raises(ConfigurationError, match="times= needs period="):
        room.set_limit(times=5)


def test_one_name_has_one_definition_however_it_is_spelled():
    rooms = [WaitingRoom("api", times=10, period=60), WaitingRoom(" api ", times="10", period="1m", window=" Sliding")]
    assert rooms[0].rule == rooms[1].rule
    with pytest.raises(ConfigurationError, match=r"already defined as 10 in 1m \(sliding\), and here as 11 in 1m"):
        WaitingRoom("api", times=11, period=60)


def test_a_direct_call_is_a_plain_call():
    @waiting_room(times=1, period="1h")
    def double(number: int):
        """Doubles."""
        return number * 2

    @waiting_room(times=1, period="1h")
    async def triple(number):
        return number * 3

    assert [double(1), double(2), asyncio.run(triple(1))] == [2, 4, 3]
    assert (double.__name__, double.__doc__, str(inspect.signature(double))) == ("double", "Doubles.", "(number: int)")
    assert inspect.iscoroutinefunction(triple)


@pytest.mark.parametrize(
    "key",
    [
        "tenant",
        lambda tenant: tenant,
        lambda tenant, **_: tenant,
        lambda url, tenant, size: tenant,
        lambda a, b, c: b,
        lambda *args, **kwargs: args[1],
    ],
)
def test_key_and_cost_see_the_bound_arguments_with_defaults(key):
    def fetch(url, tenant="acme", size=2): ...

    rooms = TaskRooms((WaitingRoom("api", times=9, period=1, key=key, cost="size"),), fetch, "fetch")
    for args, kwargs in [(["u"], {}), (["u", "acme"], {}), ([], {"tenant": "acme", "url": "u"})]:
        assert rooms.needs(args, kwargs) == [{"limit": "api:acme", "cost": 2000}]


def test_retry_after_reads_odd_headers_and_survives_pickling():
    assert [RetryAfter(value).wait.counted_from(2 * 10**12) for value in (None, -1, "0", "1.5")] == [60_000, 0, 0, 1500]
    odd = ("", b"30", "30, 45", 2 * 10**12 + 7)
    assert [RetryAfter(value).wait.counted_from(2 * 10**12) for value in odd] == [60_000, 30_000, 45_000, 7]
    assert RetryAfter("Wed, 21 Oct 2015 07:28:00 GMT").wait.counted_from(2 * 10**12) == 0
    assert pickle.loads(pickle.dumps(RetryAfter(3, room=WaitingRoom(concurrency=1, key=lambda: 1)))).args == (3,)
