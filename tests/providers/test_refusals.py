"""Which errors are refusals, and what each pauses."""

import asyncio
import urllib.request
from types import SimpleNamespace

import aiohttp
import anthropic
import httpx
import httpx2
import openai
import pytest
import requests
import rq
from celery import Celery
from celery.exceptions import Ignore

import later_celery
import later_plugins
from later_plugins import ConfigurationError, JobHandle, Provider, RetryAfter, WaitingRoom, check_quota

MESSAGES = [{"role": "user", "content": "hello"}]
WAIT = {"Retry-After": "30"}
REFUSED = (429, WAIT, {})


async def _aiohttp(url):
    async with aiohttp.ClientSession(raise_for_status=True) as session, session.post(url):
        pass


def _urllib(url):
    try:
        urllib.request.urlopen(url, b"{}").close()
    except urllib.error.HTTPError as error:
        error.close()
        raise


def _openai(url):
    with openai.OpenAI(base_url=url, api_key="-", max_retries=0) as client:
        client.chat.completions.create(model="m", messages=MESSAGES)


def _anthropic(url):
    with anthropic.Anthropic(base_url=url, api_key="-", max_retries=0) as client:
        client.messages.create(model="m", messages=MESSAGES, max_tokens=9)


def post(url):
    requests.post(url).raise_for_status()


CLIENTS = {
    "httpx": lambda url: httpx.post(url, verify=False).raise_for_status(),
    "httpx2": lambda url: httpx2.post(url, verify=False).raise_for_status(),
    "requests": post,
    "aiohttp": lambda url: asyncio.run(_aiohttp(url)),
    "urllib": _urllib,
    "openai": _openai,
    "anthropic": _anthropic,
}


def room_of(provider, name="api", key="key", **options):
    return WaitingRoom(name, times=1_000, period="1m", key=key, provider=provider, **options)


def run(sim, body, *rooms):
    """The times of a job's starts, how it ended, and the rooms that its first start paused."""
    job = sim.send(sim.task(*rooms, body=lambda value, key: body() and None), 0, "a")
    sim.drain()
    paused = [room.name for room in rooms if room.status(key=room.key and "a").paused_until]
    sim.advance("30s")
    while JobHandle(job).status() in ("waiting", "scheduled"):
        sim.advance("1m")
    return sim.times(), JobHandle(job).status(), paused


one_store = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


@one_store
@pytest.mark.parametrize("client", CLIENTS)
def test_each_clients_error_is_a_refusal(sim, api, client):
    api.answers = [REFUSED]
    room = room_of(client if client in ("openai", "anthropic") else "http")
    assert run(sim, lambda: CLIENTS[client](api.url), room) == ([0, 30], "succeeded", ["api"])


@one_store
def test_spent_credit_is_no_refusal_once_aiohttp_has_read_the_body(sim, api):
    async def ask():
        async with aiohttp.ClientSession() as session, session.post(api.url) as reply:
            await reply.read()
            check_quota(reply).raise_for_status()

    api.answers = [(429, {}, {"error": {"code": "insufficient_quota"}})]
    assert run(sim, lambda: asyncio.run(ask()), room_of("openai")) == ([0], "failed", [])


def throttled(left):
    bucket = {"maximumAvailable": 1_000.0, "currentlyAvailable": left, "restoreRate": 50.0}
    cost = {"requestedQueryCost": 252, "actualQueryCost": None, "throttleStatus": bucket}
    return {"errors": [{"message": "Throttled", "extensions": {"code": "THROTTLED"}}], "extensions": {"cost": cost}}


SPENT = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "90"}
REFUSALS = [
    ("http", (503, WAIT, {}), 30),
    ("http", (429, {"RateLimit": '"day";r=0;t=45'}, {}), 45),
    ("http", (429, {"X-RateLimit-Reset": "45"}, {}), 45),
    ("http", (429, {"X-RateLimit-Reset": "45", "X-RateLimit-Remaining": "7"}, {}), 0.25),
    ("http", (429, {}, {}), 0.25),
    ("http", (429, {"Retry-After": "soon"}, "not JSON"), 0.25),
    ("openai", (429, {"retry-after-ms": "1500", "retry-after": "2"}, {"error": {"code": "rate_limit_exceeded"}}), 1.5),
    ("openai:tokens", (429, {"retry-after-ms": "?", "retry-after": "2"}, {}), 2),
    ("anthropic", (429, WAIT, {"error": {"type": "rate_limit_error"}}), 30),
    ("github", (403, SPENT, {}), 90),
    ("github", (403, WAIT, {}), 30),
    ("github", (403, {"x-ratelimit-remaining": "7"}, {"message": "You have exceeded a secondary rate limit"}), 60),
    ("github:graphql", (200, SPENT, {"errors": [{"type": "RATE_LIMITED"}]}), 90),
    ("shopify", (429, {"Retry-After": "2.0", "X-Shopify-Shop-Api-Call-Limit": "40/40"}, {}), 2),
    ("shopify", (200, {}, throttled(52)), 4),
    ("slack", REFUSED, 30),
    ("stripe", (429, {"Stripe-Rate-Limited-Reason": "endpoint-rate"}, {}), 0.25),
    ("discord", (429, {"Retry-After": "2", "X-RateLimit-Scope": "user"}, {"retry_after": 1.25}), 1.25),
    ("hubspot", (429, {}, {"policyName": "DAILY"}), 900),
    (Provider(refused=lambda reply: reply.status == 420, retry_after="X-Wait"), (420, {"x-wait": "7"}, {}), 7),
]


@one_store
@pytest.mark.parametrize(("provider", "answer", "wait"), REFUSALS)
def test_each_providers_refusal_waits_as_long_as_it_asks(sim, api, provider, answer, wait):
    api.answers = [answer]
    body = lambda: check_quota(requests.post(api.url))  # noqa: E731
    assert run(sim, body, room_of(provider)) == ([0, wait], "succeeded", ["api"])


@one_store
@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("http", (503, {}, {})),
        ("http", (429, {"openai-version": "1"}, {"error": {"code": "insufficient_quota"}})),
        ("github", (403, {"x-ratelimit-remaining": "4999"}, {"message": "Resource not accessible by integration"})),
        ("github", (429, {"openai-version": "1", **WAIT}, {})),
        ("stripe", (429, {}, {"error": {"code": "lock_timeout"}})),
        ("openai", (429, {}, {"error": {"type": "insufficient_quota", "code": "credit_balance_exhausted"}})),
        ("openai", (429, {}, {"error": {"code": "rate_limit_exceeded", "message": "Request too large for gpt"}})),
        ("anthropic", (429, {}, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}})),
        ("anthropic", (529, WAIT, {})),
        (None, REFUSED),
    ],
)
def test_other_errors_pass_untouched(sim, api, provider, answer):
    api.answers = [answer]
    client = CLIENTS.get(provider, post)
    assert run(sim, lambda: client(api.url), room_of(provider)) == ([0], "failed", [])


class SlackApiError(Exception):
    response = SimpleNamespace(status_code=429, headers={"retry-after": ["30"]}, data={"error": "ratelimited"})


class StripeError(Exception):
    def __init__(self):
        self.http_status, self.code, self.headers = 429, "rate_limit", {"Stripe-Rate-Limited-Reason": "global-rate"}


@one_store
@pytest.mark.parametrize(("provider", "error", "wait"), [("slack", SlackApiError, 30), ("stripe", StripeError, 0.25)])
def test_errors_in_the_shape_of_other_sdks(sim, provider, error, wait):
    errors = [error()]

    def body():
        if errors:
            raise errors.pop()

    assert run(sim, body, room_of(provider)) == ([0, wait], "succeeded", ["api"])


@one_store
@pytest.mark.parametrize(("is_cause", "times"), [(True, [0, 30]), (False, [0])])
def test_an_error_raised_from_a_refusal_is_one_but_a_fault_in_its_handler_is_not(sim, api, is_cause, times):
    def body():
        try:
            post(api.url)
        except requests.HTTPError as error:
            raise KeyError from (error if is_cause else None)

    api.answers = [REFUSED]
    assert run(sim, body, room_of("http"))[0] == times


@one_store
@pytest.mark.parametrize(("other", "times"), [((429, {"Retry-After": "40"}, {}), [0, 40]), ((500, {}, {}), [0])])
def test_a_group_of_errors_is_a_refusal_if_all_of_them_are(sim, api, other, times):
    class Group(Exception):
        """As ``ExceptionGroup``, which Python 3.10 lacks."""

    def body():
        if replies := [requests.post(api.url) for _ in list(api.answers)]:
            group = Group()
            group.exceptions = tuple(requests.HTTPError(response=reply) for reply in replies)
            raise group

    api.answers = [REFUSED, other]
    assert run(sim, body, room_of("http"))[0] == times


def test_only_the_room_of_the_provider_that_refused_is_paused(sim, api):
    api.answers = [(429, {"x-github-request-id": "1", **WAIT}, {})]
    rooms = room_of("github", "github"), room_of("github", "all", None), room_of("slack", "slack"), room_of(None, "db")
    assert run(sim, lambda: post(api.url), *rooms) == ([0, 30], "succeeded", ["github"])


@pytest.mark.parametrize("call", [post, lambda url: check_quota(requests.post(url))])
def test_a_refusal_in_a_block_pauses_that_key_and_not_the_jobs_own(sim, api, call):
    inner, seen = room_of("http", "inner"), []

    def body():
        try:
            with inner.enter(key="b"):
                call(api.url)
        finally:
            seen.append([bool(inner.status(key=key).paused_until) for key in "ab"])

    api.answers = [REFUSED]
    assert run(sim, body, room_of("http")) == ([0, 30], "succeeded", [])
    assert seen == [[False, True], [False, False]]


def test_outside_a_job_the_key_is_paused_and_the_error_is_the_clients_own(sim, api):
    api.answers, room = [REFUSED], room_of("http")
    with pytest.raises(requests.HTTPError), room.enter(key="a"):
        post(api.url)
    assert [bool(room.status(key=key).paused_until) for key in "ab"] == [True, False]


@pytest.mark.parametrize(("scope", "times"), [("user", [0, 0, 30]), ("global", [0, 30, 30])])
def test_a_global_refusal_holds_every_key(sim, api, scope, times):
    api.answers = [(429, {"X-RateLimit-Scope": scope, **WAIT}, {})]
    task = sim.task(room_of("discord"), body=lambda value, key: post(api.url))
    for key in "ab":
        sim.send(task, 0, key)
    sim.advance("1m")
    assert sim.times() == times


def test_with_no_room_a_refusal_is_still_retry_after(api):
    api.answers = [REFUSED]
    with pytest.raises(RetryAfter, match="refused the call, and asks for 30"):
        check_quota(requests.post(api.url))


app = Celery("providers", broker="redis://127.0.0.1:1/0", set_as_current=False)
shared = room_of("http", "shared", "url")
retrying = {"autoretry_for": (Exception,), "max_retries": 1}


@app.task(**retrying)
@shared
def below(url):
    post(url)


@shared
@app.task(**retrying)
def above(url):
    post(url)


@app.task(waiting_rooms=[shared], **retrying)
async def awaiting(url):
    await _aiohttp(url)


@app.task(**retrying)
def entering(url):
    with shared.enter(key=url):
        post(url)


@shared
def function(url):
    post(url)


@shared
async def coroutine(url):
    await _aiohttp(url)


def enters(url):
    with shared.enter(key=url):
        post(url)


def on_rq(target):
    return lambda later, url: later.rq_queue.enqueue(target, url, retry=rq.Retry(1))


def deferred(target):
    return lambda _, url: later_plugins.defer(later_plugins.call(target, url).set(retries=1))


SENDERS = {
    **{task.__name__: lambda _, url, task=task: task.delay(url) for task in (below, above, awaiting, entering)},
    **{f"rq-{target.__name__}": on_rq(target) for target in (function, coroutine, enters)},
    **{f"plain-{target.__name__}": deferred(target) for target in (function, coroutine, enters)},
}


@pytest.mark.parametrize("sender", SENDERS)
def test_a_refusal_spends_no_retry_on_any_host(later, api, sender):
    api.answers = [REFUSED] * 3 + [(500, {}, {}), (200, {}, {})]
    SENDERS[sender](later, api.url)
    later.advance("89s")
    assert len(api.answers) == 2
    later.advance("10m")
    assert (api.answers, later.runs[-1].failure) == ([], None)


@app.task
@shared
def giving_up(url):
    try:
        post(url)
    except requests.HTTPError as error:
        raise Ignore from error


def test_celerys_own_signals_are_the_tasks_decision(later, api):
    api.answers = [REFUSED]
    job = later_celery.defer(later_celery.call(giving_up, api.url))
    later.advance("1m")
    assert job.status() == "cancelled"


def test_a_name_is_read_as_people_type_it():
    assert room_of(" Anthropic: Input_Tokens ").provider is room_of("anthropic:input-tokens").provider


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: room_of("opneai"), "did you mean 'openai'"),
        (lambda: room_of("openai:token"), "did you mean 'tokens'"),
        (lambda: room_of("slack:bytes"), "it has requests"),
        (lambda: room_of(Provider), "must be a name"),
        (lambda: Provider(remaining="x-left"), "needs reset= or period="),
        (lambda: Provider(refills=True), "needs remaining= and limit="),
        (lambda: Provider(refused=429), "must be a function"),
        (lambda: Provider(cost=5), "a header's name or a function"),
    ],
)
def test_a_mistake_is_refused_where_it_is_declared(declare, message):
    with pytest.raises(ConfigurationError, match=message):
        declare()


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_github_with_no_header_is_left_alone_for_a_minute_and_then_longer(sim, api):
    api.answers = [(429, {}, {})] * 3
    assert run(sim, lambda: post(api.url), room_of("github"))[:2] == ([0, 60, 180, 420], "succeeded")


@one_store
def test_an_error_whose_body_is_a_property_is_read(sim):
    class GithubError(Exception):
        status, headers = 403, {}
        data = property(lambda _: {"message": "You have exceeded a secondary rate limit"})

    def body():
        if len(sim.starts) == 1:
            raise GithubError

    assert run(sim, body, room_of("github")) == ([0, 60], "succeeded", ["api"])
