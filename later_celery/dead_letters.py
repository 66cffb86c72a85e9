"""Does what RabbitMQ does with a rejected message, for a job whose message was acknowledged when it was stored."""

from __future__ import annotations

import logging
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from .envelope import Envelope
from .publisher import Publisher

log = logging.getLogger("later")


def dead_letter(app: Any, message: Any, queue: str) -> None:
    """Send it to the exchange that the app's declaration of its queue names, if there is one."""
    arguments = getattr(app.amqp.queues.get(queue), "queue_arguments", None) or {}
    exchange = arguments.get("x-dead-letter-exchange")
    if exchange is None or app.connection_for_write().transport.driver_type != "amqp":
        return
    came_by = {"exchange": message.delivery_info["exchange"], "routing-keys": [message.delivery_info["routing_key"]]}
    envelope = Envelope.of(
        message.body, message.content_type, message.content_encoding, message.headers, message.properties
    )
    envelope = replace(envelope, headers=_with_death(dict(envelope.headers), queue, came_by))
    key = arguments.get("x-dead-letter-routing-key", came_by["routing-keys"][0])
    try:
        Publisher.of(app).send_to_exchange(exchange, key, envelope)
    except Exception as error:
        log.error("job %s was rejected, and could not be dead-lettered: %r", message.headers.get("id"), error)


def _with_death(headers: dict[str, Any], queue: str, came_by: dict[str, Any]) -> dict[str, Any]:
    """``x-death`` has an entry for each queue and reason, the latest first."""
    given = headers.get("x-death")
    deaths = [death for death in given if isinstance(death, dict)] if isinstance(given, list) else []
    same = [death for death in deaths if (death.get("queue"), death.get("reason")) == (queue, "rejected")]
    before = same[0].get("count") if same else 0
    death = came_by | {"queue": queue, "reason": "rejected", "time": datetime.now(timezone.utc)}
    death["count"] = (before if isinstance(before, int) else 0) + 1
    first = {f"x-first-death-{name}": death[name] for name in ("exchange", "queue", "reason")}
    return first | headers | {"x-death": [death, *(other for other in deaths if other not in same)]}
