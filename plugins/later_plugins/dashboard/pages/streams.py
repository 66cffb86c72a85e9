"""Streams: how far behind each group is, and its dead events."""

from __future__ import annotations

from collections.abc import Callable

from werkzeug.exceptions import NotFound

from ...api import Consumer, GroupStatus, Stream
from ...core.phrases import counted
from ...streams.queries import dead_events
from ..routes import ROWS, Done, Page, changes, page, reads
from ..visit import Visit, whole

_STREAMS_PER_PAGE = 20


@reads("/streams")
def listing(visit: Visit) -> Page:
    search, start = visit.get("search").strip().casefold(), visit.number("from")
    streams, end = [one for one in Stream.all() if search in one.name.casefold()], start + _STREAMS_PER_PAGE
    found = [stream.status() for stream in streams[start:end]]
    return page("streams", streams=found, more=end if end < len(streams) else None)


@reads("/streams/dead")
def dead(visit: Visit) -> Page:
    stream, group = _group(visit)
    events, more = dead_events(stream, group.name, ROWS, visit.number("from"))
    return page("dead_events", stream=stream.name, group=group, events=events, more=more)


@changes("/streams/revive")
def revive(visit: Visit) -> Done:
    return _settle(visit, "Revived", Consumer.revive)


@changes("/streams/discard")
def discard(visit: Visit) -> Done:
    return _settle(visit, "Discarded", Consumer.discard)


def _settle(visit: Visit, verb: str, act: Callable[..., int]) -> Done:
    stream, group = _group(visit)
    offsets = [whole(text, "offset") for text in visit.form.get("offset", ())]
    count = act(stream[group.name], *offsets) if offsets else 0  # with none it would take them all
    message = f"{verb} {counted(count, 'dead event')} of the group {group.name} in the stream {stream.name}."
    return Done(message, visit.url("/streams/dead", stream=stream.name, group=group.name), f"Offsets: {offsets}")


def _group(visit: Visit) -> tuple[Stream, GroupStatus]:
    stream, name = Stream(visit.need("stream")), visit.need("group").strip()
    if (group := stream.status().groups.get(name)) is None:
        raise NotFound(f"The stream {stream.name} has no group {name}.")
    return stream, group
