"""``later inspect``"""

from __future__ import annotations

from datetime import datetime
from typing import Any

import click

from ..core import resultjson
from ..core.broker_words import broker_in_words
from ..core.messages import ENDED
from ..core.phrases import clipped, counted, relative
from ..diagnosis.queries import arguments_of, owner_of, worker_of
from ..diagnosis.workers import is_served
from ..jobs.queries import Stored, live_workers
from ..rooms.queries import Hold, hold_on
from ..storage.current import current_store
from .job_views import document, read_job, timeline
from .options import store_options
from .output import (
    cell,
    json_option,
    moment,
    print_fields,
    print_json,
    print_table,
    readable_json,
    say,
    say_lines,
    state,
)


@click.command("inspect")
@click.argument("job_id", metavar="ID")
@json_option
@store_options()
def command(job_id: str, as_json: bool) -> None:
    """Show one job, what it waits for, and its timeline. ID may also be the key that it was deferred with."""
    store, found = current_store(), read_job(job_id)
    job, workers = found.job, live_workers(store)
    hold = hold_on(store, job) if job.state == "waiting" else None
    details = document(found) | {
        "arguments": arguments_of(store, job),
        "worker": worker_of(job, workers),
        "owner": owner_of(job),
        "hold": hold and vars(hold) | {"until": moment(hold.until)},
        "has_worker": is_served(job.route, workers),
        "kept_until": moment(job.delete_at) if job.state in ENDED else None,
        "result": resultjson.decode(found.value or "null"),
        "timeline": timeline(found),
    }
    if as_json:
        print_json(details)
    else:
        _print(found, hold, details, store.now())


def _print(found: Stored, hold: Hold | None, details: dict[str, Any], now: int) -> None:
    def when(time: datetime | None) -> str | None:
        return f"{cell(time).plain} ({relative(time.timestamp() * 1_000, now)})" if time else None

    job, owner = found.job, details["owner"]
    stranded = not details["has_worker"] and job.state not in ENDED
    print_fields(
        {
            "id": job.id,
            "task": job.task,
            "arguments": details["arguments"] or None,
            "state": state(job.state),
            "worker": details["worker"],
            "held by": hold and hold.holder,
            "because": hold and hold.reason + (f"; behind {counted(hold.ahead, 'job')}" if hold.ahead else ""),
            "until about": hold and when(moment(hold.until)),
            "queue": job.queue + (" (no live worker)" if stranded else ""),
            "runs on": broker_in_words(job.broker),
            "attempt": details["attempt"],
            "priority": job.priority or None,
            "tags": ", ".join(details["tags"]) or None,
            "key": job.key,
            "part of": owner and f"{owner['kind']} {owner['id']}",
            "member key": owner and owner.get("key"),
            **{name.replace("_", " "): when(details[name]) for name in ("created", "due", "deadline", "kept_until")},
            "result": found.value and clipped(readable_json(details["result"], ensure_ascii=False), 500),
            "error": found.failure and clipped(str(found.failure), 500),
        }
    )
    say("")
    rows = [[one["time"], state(one["state"]), one["attempt"], one["detail"]] for one in details["timeline"]]
    print_table(["time", "state", "attempt", "detail"], rows)
    if found.failure and found.failure.traceback:
        say_lines("\n" + found.failure.traceback)
