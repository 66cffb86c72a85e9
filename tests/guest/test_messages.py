"""A task that uses nothing of ours is sent exactly as it would be without the library."""

import json
import subprocess
import sys

SENDER = """
import json, celery
{imports}
app = celery.Celery("shop", broker="memory://localhost/")
@app.task
def plain(): ...
@app.task
{room}
def limited(): ...
with app.connection_for_write() as connection, connection.SimpleQueue("celery") as queue:
    plain.delay(), limited.delay()
    print(json.dumps([sorted([*message.headers, *message.properties]) for message in (queue.get(), queue.get())]))
"""


def fields(imports="", room=""):
    return json.loads(subprocess.check_output([sys.executable, "-c", SENDER.format(imports=imports, room=room)]))


def test_only_a_limited_task_is_marked_unless_the_application_uses_journals():
    stock, _ = fields()
    marked = sorted([*stock, "message_id"])
    assert fields("from later_celery import waiting_room", "@waiting_room('1/s')") == [stock, marked]
    assert fields("from later_celery import journal") == [marked, marked]


def test_a_task_sent_by_name_is_marked_if_the_sender_uses_rooms():
    def by_name(imports):
        sender = SENDER.format(imports=imports, room="").replace("limited.delay()", "app.send_task('elsewhere')")
        return ["message_id" in found for found in json.loads(subprocess.check_output([sys.executable, "-c", sender]))]

    assert by_name("from later_celery import WaitingRoom") == [False, True]
    assert by_name("from later_celery import defer") == [False, False]
