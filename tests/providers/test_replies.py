"""What ``check_quota`` learns from a reply."""

import asyncio
import threading
from datetime import datetime, timezone

import aiohttp
import anthropic
import httpx
import httpx2
import openai
import pytest
import requests

from later_plugins import Provider, StoreUnavailable, WaitingRoom, check_quota
from later_plugins.rooms.store import room_store

MESSAGES = [{"role": "user", "content": "hello"}]
one_store = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def tokens_left(remaining, size=6_000):
    reset = f"{(size - remaining) * 60 / size:g}s"
    figures = {"limit": size, "remaining": remaining, "reset": reset}
    return {f"x-ratelimit-{name}-tokens": str(figure) for name, figure in figures.items()}


def in_a_job(sim, *providers, cost=1_000):
    rooms = [
        WaitingRoom(f"api{number}", times=6_000, period="1m", cost=cost, provider=provider)
        for number, provider in enumerate(providers)
    ]
    sim.send(sim.task(*rooms), 0)
    [job] = sim.started()
    return job, *rooms


def _openai(url, raw=True):
    with openai.OpenAI(base_url=url, api_key="-") as client:
        completions = client.chat.completions
        return (completions.with_raw_response if raw else completions).create(model="m", messages=MESSAGES)


async def _aiohttp(url):
    async with aiohttp.ClientSession() as session, session.post(url) as reply:
        await reply.read()
        return reply


CLIENTS = {
    "httpx": lambda url: httpx.post(url, verify=False),
    "httpx2": lambda url: httpx2.post(url, verify=False),
    "requests": requests.post,
    "aiohttp": lambda url: asyncio.run(_aiohttp(url)),
    "openai": _openai,
}


@one_store
@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(("headers", "available"), [({}, 5_700), (tokens_left(2_000), 2_000)])
def test_a_reply_of_any_client_settles_and_tightens(sim, api, client, headers, available):
    api.answers = [(200, headers, {"usage": {"total_tokens": 300}})]
    job, room = in_a_job(sim, "openai:tokens")
    reply = CLIENTS[client](api.url)
    assert job.inside(check_quota, reply) is reply
    assert room.status().available == available


@one_store
def test_a_parsed_result_has_no_headers_but_still_settles(sim, api):
    api.answers = [(200, tokens_left(0), {"usage": {"total_tokens": 300}})]
    job, room = in_a_job(sim, "openai:tokens")
    job.inside(check_quota, _openai(api.url, raw=False))
    assert room.status().available == 5_700


def test_anthropics_meters_are_told_in_one_step(sim, api, monkeypatch):
    full = datetime.fromtimestamp(sim.clock.now / 1_000 + 40, timezone.utc).isoformat()
    left = {"limit": 6_000, "remaining": 2_000, "reset": full}
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 90, "cache_read_input_tokens": 999, "output_tokens": 5}
    api.answers = [(200, {f"anthropic-ratelimit-requests-{name}": left[name] for name in left}, {"usage": usage})]
    job, *rooms = in_a_job(sim, "anthropic", "anthropic:tokens", "anthropic:input-tokens", "anthropic:output-tokens")
    with anthropic.Anthropic(base_url=api.url, api_key="-") as client:
        reply = client.messages.with_raw_response.create(model="m", messages=MESSAGES, max_tokens=9)
    steps, report = [], room_store(sim.store).report
    monkeypatch.setattr(room_store(sim.store), "report", lambda *given: steps.append(report(*given)))
    assert job.inside(check_quota, reply).parse().usage.output_tokens == 5
    assert ([room.status().available for room in rooms], len(steps)) == ([2_000, 5_895, 5_900, 5_995], 1)


def points(left, actual):
    bucket = {"maximumAvailable": 2_000.0, "currentlyAvailable": left, "restoreRate": 100.0}
    return {"extensions": {"cost": {"requestedQueryCost": 1_000, "actualQueryCost": actual, "throttleStatus": bucket}}}


HUBSPOT = {"X-HubSpot-RateLimit-Remaining": "7", "X-HubSpot-RateLimit-Interval-Milliseconds": "10000"}
GITHUB = {"x-ratelimit-limit": "5000", "x-ratelimit-remaining": "7", "x-ratelimit-reset": "600"}


@one_store
@pytest.mark.parametrize(
    ("provider", "headers", "body", "available"),
    [
        ("http", {"RateLimit": '"x";r=7;t=30', "RateLimit-Policy": '"x";q=100;w=60'}, {}, 7),
        ("http", {"RateLimit-Remaining": "870, 7", "RateLimit-Reset": "3600, 12"}, {}, 7),
        ("http", {"X-RateLimit-Remaining": "7", "X-RateLimit-Reset": "30"}, {}, 7),
        ("http", {"RateLimit-Policy": '"day";q=5000;w=86400, "minute";q=100;w=60'}, {}, 99),
        ("openai:tokens", {f"x-ratelimit-{name}-tokens": "-1" for name in ("limit", "remaining")}, {}, 5_999),
        ("openai", {"x-ratelimit-remaining-requests": "7", "x-ratelimit-reset-requests": "6m0s"}, {}, 7),
        ("shopify", {"X-Shopify-Shop-Api-Call-Limit": "1/40, 33/40"}, {}, 7),
        ("github", GITHUB | {"x-ratelimit-resource": "core"}, {}, 7),
        ("github", GITHUB | {"x-ratelimit-resource": "search"}, {}, 5_999),
        ("github:search", GITHUB | {"x-ratelimit-resource": "search"}, {}, 7),
        ("shopify", {"X-Shopify-Shop-Api-Call-Limit": "33/40"}, {}, 7),
        ("shopify", {}, points(7, 1), 7),
        ("shopify:rest", {}, points(7, 12), 5_999),
        ("discord", {"X-RateLimit-Remaining": "7", "X-RateLimit-Reset-After": "1.5"}, {}, 7),
        ("hubspot", HUBSPOT, {}, 7),
        ("hubspot:daily", HUBSPOT | {"X-HubSpot-RateLimit-Daily-Remaining": "70"}, {}, 70),
        ("slack", {"X-RateLimit-Remaining": "7", "X-RateLimit-Reset": "30"}, {}, 5_999),
        (Provider(remaining="X-Left", period="1m"), {"x-left": "7"}, {}, 7),
        (Provider(cost=lambda reply: reply.json("meta", "credits")), {}, {"meta": {"credits": 50}}, 5_950),
    ],
)
def test_each_providers_count_is_followed(sim, api, provider, headers, body, available, caplog):
    api.answers = [(200, headers, body)]
    job, room = in_a_job(sim, provider, cost=1)
    job.inside(check_quota, requests.post(api.url))
    assert (room.status().available, caplog.messages) == (available, [])


@pytest.mark.parametrize(
    ("declared", "starts"),
    [
        ({"times": 10}, [0] * 10 + list(range(6, 66, 6))),
        ({"times": 10, "window": "sliding"}, [0] * 10 + [60] * 10),
        ({"times": 8}, [0] * 8 + [60] * 8 + [120] * 4),
    ],
)
def test_a_refilling_bucket_is_followed_with_no_stall_unless_the_room_is_stricter(sim, declared, starts):
    level = {"left": 10.0, "at": sim.clock.now}

    def body(value):
        level.update(left=min(level["left"] + (sim.clock.now - level["at"]) / 6_000, 10) - 1, at=sim.clock.now)
        assert level["left"] > -0.001
        headers = {"limit": 10, "remaining": int(level["left"]), "reset": f"{(10 - level['left']) * 6:.3f}s"}
        check_quota({f"X-RateLimit-{name}-Requests": figure for name, figure in headers.items()})

    task = sim.task(WaitingRoom("api", **declared, period="1m", provider="openai"), body=body)
    for number in range(20):
        sim.send(task, number)
    sim.advance("3m")
    assert sim.times() == pytest.approx(starts, abs=1)


def test_a_generous_plan_does_not_loosen_the_declared_limit(sim):
    room = WaitingRoom("api", times=3, period="1m", provider="openai:tokens")
    task = sim.task(room, body=lambda value: check_quota(tokens_left(5_999)) and None)
    for number in range(6):
        sim.send(task, number)
    sim.advance("2m")
    assert sim.times() == [0, 0, 0, 60, 60, 60]


def test_the_costs_of_several_calls_add_up_unless_settle_has_given_the_whole(sim):
    job, room = in_a_job(sim, "openai:tokens")
    for _ in range(2):
        job.inside(check_quota, httpx.Response(200, json={"usage": {"total_tokens": 300}}))
    assert room.status().available == 5_400
    with room.enter():
        room.settle(100)
        check_quota(httpx.Response(200, json={"usage": {"total_tokens": 300}}))
    assert room.status().available == 5_300


def test_a_count_for_one_key_leaves_the_overall_room_alone(sim):
    each = WaitingRoom("each", times=50, period=1, key="key", provider="discord")
    overall = WaitingRoom("all", times=50, period=1, provider="discord")
    with overall.enter(), each.enter(key=1):
        check_quota({b"X-RateLimit-Remaining": b"4", "X-RateLimit-Reset-After": 2})
    assert [each.status(key=1).available, each.status(key=2).available, overall.status().available] == [4, 50, 49]


@one_store
def test_a_stream_is_left_for_the_job(sim, api):
    async def with_aiohttp():
        async with aiohttp.ClientSession() as session, session.post(api.url) as reply:
            return await check_quota(reply).content.read()

    body, room = b'{"usage": {"total_tokens": 1}}', WaitingRoom("api", times=6_000, period=60, provider="openai:tokens")
    api.answers = [(200, tokens_left(2_000), {"usage": {"total_tokens": 1}})] * 4
    with room.enter(), openai.OpenAI(base_url=api.url, api_key="-") as client:
        with httpx.stream("POST", api.url, verify=False) as reply:
            assert b"".join(check_quota(reply).iter_raw()) == body
        assert check_quota(requests.post(api.url, stream=True)).raw.read() == body
        assert asyncio.run(with_aiohttp()) == body
        with client.chat.completions.with_streaming_response.create(model="m", messages=MESSAGES) as reply:
            assert b"".join(check_quota(reply).http_response.iter_raw()) == body
    assert room.status().available == 2_000


@one_store
@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai:tokens", httpx.Response(200, headers=tokens_left(9) | {"x-ratelimit-remaining-tokens": "many"})),
        ("openai:tokens", httpx.Response(200, json={"usage": {"total_tokens": "many"}})),
        ("shopify", httpx.Response(200, json={"extensions": {"cost": {"throttleStatus": {"restoreRate": 0}}}})),
        (Provider(cost=lambda reply: 1 / 0), httpx.Response(200)),
        ("http", "a reply's text"),
    ],
)
def test_what_cannot_be_read_is_logged_once_and_fails_nothing(sim, api, provider, reply, caplog):
    job, room = in_a_job(sim, provider)
    job.inside(check_quota, reply)
    logged = len(caplog.messages)
    job.inside(check_quota, reply)
    assert (room.status().available, len(caplog.messages)) == (5_000, logged)
    assert logged


@one_store
def test_a_store_that_is_down_fails_nothing(sim, monkeypatch, caplog):
    def down(*_):
        raise StoreUnavailable("down")

    job, _ = in_a_job(sim, "openai:tokens")
    monkeypatch.setattr(room_store(sim.store), "report", down)
    job.inside(check_quota, tokens_left(9))
    assert "was not told" in caplog.text


threaded = WaitingRoom("threaded", times=6_000, period="1m", provider="openai:tokens")


@threaded
def on_a_thread():
    thread = threading.Thread(target=check_quota, args=[tokens_left(9)])
    thread.start()
    thread.join()


def test_a_thread_that_the_job_started_reports_for_it(later):
    later.rq_queue.enqueue(on_a_thread)
    later.drain()
    assert threaded.status().available == 9
