import asyncio
import threading

import django
import pytest
from asgiref.sync import sync_to_async
from django.core.cache import cache
from django.db import connections
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.test import AsyncClient, Client, RequestFactory, override_settings
from django.utils import timezone, translation

from later_plugins import ConfigurationError
from later_plugins.web import DjangoMiddleware, after_response
from later_plugins.web.pool import finish, unfinished

from .urls import route

django.setup()
OURS = "later_plugins.web.DjangoMiddleware"


def registering(*args, reply=lambda: HttpResponse("ok"), **kwargs):
    route(lambda request: after_response(*args, **kwargs) or reply())


def query():
    connections["default"].cursor().execute("select 1")
    return connections["default"]


@pytest.mark.parametrize("get", [lambda: Client().get("/"), lambda: asyncio.run(AsyncClient().get("/"))])
@pytest.mark.parametrize("is_async", [False, True])
def test_with_the_fixture_callbacks_have_run_when_the_client_returns(later, get, is_async):
    seen = []

    def register(request):
        after_response(sync_to_async(lambda: query() and seen.append(1)))
        after_response(seen.append, 2)
        return HttpResponse()

    async def register_async(request):
        return register(request)

    route(register_async if is_async else register)
    assert (get().status_code, seen) == (200, [1, 2])


def test_with_the_fixture_an_async_stream_runs_its_callbacks_at_its_end(later):
    seen = []

    async def chunks():
        yield b"a"

    async def read():
        return [chunk async for chunk in (await AsyncClient().get("/")).streaming_content]

    registering(lambda: seen.append(query().alias), reply=lambda: StreamingHttpResponse(chunks()))
    assert (asyncio.run(read()), seen) == ([b"a"], ["default"])


@pytest.mark.parametrize("wrap", [lambda function: function, sync_to_async], ids=["function", "coroutine"])
def test_connections_are_closed_after_pool_work_and_the_requests_are_left_open(wrap):
    own, seen = query(), []
    registering(wrap(lambda: seen.append(query())))
    Client().get("/")
    finish(unfinished)
    assert seen[0] is not own
    assert (seen[0].connection, own.connection is None) == (None, False)


def test_a_pool_thread_has_the_language_and_zone_of_the_request():
    seen = []

    def view(request):
        with translation.override("fr"), timezone.override("Asia/Tokyo"):
            after_response(lambda: seen.append((translation.get_language(), timezone.get_current_timezone_name())))
        return HttpResponse()

    route(view)
    Client().get("/")
    finish(unfinished)
    assert seen == [("fr", "Asia/Tokyo")]


@pytest.mark.parametrize(("error", "status", "ran"), [(Http404, 404, [1]), (ValueError, 500, [])])
def test_only_an_unhandled_exception_drops_callbacks(later, error, status, ran):
    def reply():
        raise error

    registering((seen := []).append, 1, reply=reply)
    assert (Client(raise_request_exception=False).get("/").status_code, seen) == (status, ran)


def test_a_stream_that_raises_drops_its_callbacks(later):
    registering((seen := []).append, 1, reply=lambda: StreamingHttpResponse(str(1 / n) for n in (1, 0)))
    with pytest.raises(ZeroDivisionError):
        Client().get("/").getvalue()
    assert seen == []


@override_settings(MIDDLEWARE=["django.middleware.http.ConditionalGetMiddleware", OURS])
def test_callbacks_run_when_an_outer_middleware_sends_another_response(later):
    registering((seen := []).append, 1)
    assert Client().get("/", headers={"If-None-Match": Client().get("/")["ETag"]}).status_code == 304
    assert seen == [1, 1]


@override_settings(MIDDLEWARE=["django.middleware.cache.CacheMiddleware", OURS])
def test_a_cached_response_does_not_carry_callbacks(later):
    cache.clear()
    registering((seen := []).append, 1)
    assert ([Client().get("/").content for _ in range(2)], seen) == ([b"ok", b"ok"], [1])


def test_options_come_from_the_setting():
    seen = []

    def view(request):
        after_response(lambda: 1 / 0)
        return HttpResponse()

    options = {"INLINE_BY_DEFAULT": True, "on_error": lambda error: seen.append(threading.get_ident())}
    with override_settings(LATER_AFTER_RESPONSE=options):
        DjangoMiddleware(view)(RequestFactory().get("/")).close()
    assert seen == [threading.get_ident()]
    with override_settings(LATER_AFTER_RESPONSE={"threads": 1}), pytest.raises(ConfigurationError, match="max_threads"):
        DjangoMiddleware(view)
