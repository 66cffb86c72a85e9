"""What the ``later`` command asks of Celery."""

from __future__ import annotations

from later_plugins.rooms.task_rooms import TaskRooms, rooms_of

from .host import CeleryHost

_ANSWER_WITHIN = 2


def declared_rooms(host: CeleryHost) -> list[TaskRooms]:
    return [rooms_of(host, task, task.name) for task in host.app.tasks.values()]


def live_workers(host: CeleryHost) -> dict[str, list[str]]:
    """The queues of each worker that answers, by its name."""
    options = {"max_retries": 0, "socket_timeout": 5}
    with host.app.connection_for_write(transport_options=options) as connection:
        connection.ensure_connection(max_retries=0)
        answers = host.app.control.inspect(timeout=_ANSWER_WITHIN, connection=connection).active_queues() or {}
    return {name: [queue["name"] for queue in queues] for name, queues in answers.items()}
