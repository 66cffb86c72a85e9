from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import FileResponse, JsonResponse, StreamingHttpResponse
from django.urls import path

from later_plugins.web import after_response

from .actions import FOLDER, act, chunks, mark

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    MIDDLEWARE=["later_plugins.web.DjangoMiddleware"],
    LATER_AFTER_RESPONSE={"on_error": "tests.web.sites.actions.report"},
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": FOLDER / "site.sqlite3"}},
)


def plain(request):
    return JsonResponse(act(request.GET))


async def plain_async(request):
    return JsonResponse(act(request.GET))


def stream(request):
    async def one_by_one(source):
        while chunk := await sync_to_async(next)(source, None):
            yield chunk

    act(request.GET)
    return StreamingHttpResponse(one_by_one(chunks(request.GET)) if hasattr(request, "scope") else chunks(request.GET))


def file(request):
    act(request.GET)
    return FileResponse((FOLDER / "download").open("rb"))


async def query(request):
    async def callback():
        await sync_to_async(lambda: connection.cursor().execute("select 1"))()
        mark(request.GET["name"])

    after_response(callback, inline="inline" in request.GET)
    return JsonResponse(act({}))


urlpatterns = [path("", plain), path("async", plain_async), *(path(v.__name__, v) for v in (stream, file, query))]
wsgi, asgi = get_wsgi_application(), get_asgi_application()
