import pytest
from celery import Celery

from later_celery import call, defer
from tests.cli.running import command, words

app = Celery("serializers", broker="memory://", set_as_current=False)


@app.task(shared=False)
def connect(shop, password, options=None): ...


@pytest.mark.parametrize("options", [{"serializer": "msgpack"}, {"compression": "gzip"}], ids=str)
def test_arguments_are_previewed_however_celery_packs_them(later, options):
    job = defer(call(connect, 7, "hunter2", options={"token": "abc", "page": 2}).set(**options), delay="1h")
    assert words(command("inspect", job.id), "arguments") == "arguments 7, ***, options={'token': ***, 'page': 2}"
