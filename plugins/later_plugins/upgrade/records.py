"""What the records of format 1 become."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, Literal

from ..core.messages import ENDED
from ..jobs.constants import LONGEST_HISTORY, PRIORITY_RANK
from ..jobs.index import DEAD
from ..jobs.record import HERE, LOCAL

_RENAMED = {"adopted": "known_to_host", "digest": "message_digest", "started": "charged"}
_DROPPED = {
    *("id", "expires", "brief", "notice", "astray", "retrying", "resend", "missed", "copies"),
    *("shape", "lane", "permit", "released", "token", "lease"),
}
_DROPPED_AT_THE_END = ("place", "front", "published")
_DROPPED_FROM_LIMITS = {"held", "permits", "standing", "due", "claim", "probe", "idle"}


@dataclass
class OldJob:
    id: str
    record: str
    history: str
    outbox: int | None = None
    """Its rank among the jobs to publish or to take."""
    sent: int | None = None
    """From when its message could be missed."""
    unconfirmed: bool = False
    """Someone took it to publish, and has not said that they did."""
    birth: str | None = None
    """From its Celery message."""
    native: bool = False
    """Its RQ template says that RQ holds it back, as for a dependency."""


@dataclass
class NewJob:
    id: str
    record: dict[str, Any]
    history: str
    goes: Literal["parked", "unpublished", "published", "offered"] | None = None
    at: int | None = None
    """Since when it is parked, when it was last heard of, or its number in the order of a list."""
    keeps_payload: bool = True
    keeps_first: bool = False
    """Its payload is to be copied for a rerun, since its next message will replace it."""


def limit(text: str) -> dict[str, Any]:
    """Its jobs count themselves in again as they are moved."""
    kept = {name: value for name, value in json.loads(text).items() if name not in _DROPPED_FROM_LIMITS}
    return kept | {"running": 0, "waiting": 0, "backlog": 0, "routes": {}}


def is_old(record: dict[str, Any]) -> bool:
    """A step may have saved what an old sender wrote, before a pump came to it. That takes its id, and no more."""
    in_line = record.get("parked") or record.get("list")
    return "id" in record or (record["state"] in ("waiting", "queued") and not in_line)


def job(old: OldJob) -> NewJob:
    was = {name: value for name, value in json.loads(old.record).items() if value is not None and value is not False}
    record = {_RENAMED.get(name, name): value for name, value in was.items() if name not in _DROPPED}
    lines = [line + "\n" for line in old.history.split("\n") if line]
    new = NewJob(old.id, record, "".join(lines[:1] + lines[1:][1 - LONGEST_HISTORY :]))
    if was.get("brief") and "copies" not in was:
        record["short_retention"] = True
    if "digest" in was:
        record["message_digest"] += old.birth or ""
    if was.get("adopted"):
        record.setdefault("published", was["created"])
    elif old.native and was["state"] not in ENDED:
        record["held_by_host"] = True

    if was["state"] in DEAD:
        record["died"] = json.loads(lines[-1])[0] if lines else was["created"]
    if was["state"] in ENDED:
        _end(old, was, new)
    elif was["state"] == "running":
        record.update(token=was["token"], lease=was["lease"], lease_ends=was["expires"])
    elif was.get("retrying"):
        _retry(old, was, new)
    elif was["state"] != "scheduled":
        _line_up(old, was, new, lines)
    if new.keeps_payload:
        record["masked"] = "text"  # the names of its positional arguments are not known
    if was.get("needs") and "needs" not in record:
        record["limits"] = ",".join(need["limit"] for need in was["needs"])
    return new


def _has_messages(was: dict[str, Any]) -> bool:
    return not was["route"].startswith((LOCAL, str(HERE)))


def _end(old: OldJob, was: dict[str, Any], new: NewJob) -> None:
    record = new.record
    record["delete_at"] = was["expires"]
    if was.get("notice") and (old.outbox is not None or old.unconfirmed):  # else the notice is out already
        record["unannounced"], new.goes = True, "offered"
    new.keeps_payload = was["state"] in ("failed", "expired") or new.goes is not None
    if not new.goes and was.get("astray") and _has_messages(was):
        record["unannounced"], record["in_broker"], new.goes = True, 1, "offered"
    for name in (*_DROPPED_AT_THE_END, *(() if new.keeps_payload else ("needs",))):
        record.pop(name, None)


def _retry(old: OldJob, was: dict[str, Any], new: NewJob) -> None:
    """Its host has sent the next attempt, which meets its rooms when it arrives."""
    for name in ("needs", "place", "front"):
        new.record.pop(name, None)
    new.goes, new.keeps_first = "published", not was["route"].startswith("rq:")
    if was.get("resend"):  # the stored message can stand in for that one, if it has not come when it is due
        new.record["in_broker"], new.at = 1, old.sent
    else:
        new.record["held_by_host"] = True


def _line_up(old: OldJob, was: dict[str, Any], new: NewJob, lines: list[str]) -> None:
    record = new.record
    sent = was["state"] == "queued" and old.sent is not None and _has_messages(was)
    if sent and was["route"].startswith("rq:") and not old.unconfirmed:
        record["known_to_host"] = True  # RQ keeps the job itself, and will say what became of it
        record.pop("rerun", None)
    elif sent:
        record["in_broker"] = 1

    if was.get("needs"):
        record["state"], new.goes, new.at = "waiting", "parked", _waiting_since(lines)
    elif sent:
        new.goes = "published"
    else:
        new.goes = "unpublished" if _has_messages(was) and not record.get("published") else "offered"
        ranked = old.outbox is not None and not _has_messages(was)
        new.at = (old.outbox or was["order"]) + (was.get("priority", 0) * PRIORITY_RANK if ranked else 0)


def _waiting_since(lines: list[str]) -> int | None:
    """A job that had been released goes on with the wait that it had before."""
    latest = [json.loads(line) for line in lines[-2:]]
    waits = [entry for entry in latest if entry[1] == "waiting"] or latest
    return waits[-1][0] if waits else None
