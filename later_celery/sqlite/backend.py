"""The Celery result backend."""

from __future__ import annotations

import json
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from celery import signature, states
from celery.backends.base import KeyValueStoreBackend
from celery.exceptions import ChordError
from celery.exceptions import TimeoutError as ResultTimeout
from celery.result import GroupResult
from celery.utils.functional import _regen  # type: ignore[attr-defined]
from kombu.utils.encoding import ensure_bytes

from later_plugins.core.errors import StoreUnavailable
from later_plugins.storage.base import LONGEST_SLEEP, retry_forever

from .files import open_file
from .results import ANY_RESULT, Results, topic

if TYPE_CHECKING:
    _Backend = Any
else:
    _Backend = KeyValueStoreBackend

log = logging.getLogger("later")

_generating: ContextVar[frozenset[str]] = ContextVar("generating", default=frozenset())
"""The chords that are being sent from a generator, whose size is known only at its end."""


class Backend(_Backend):  # type: ignore[misc]
    supports_autoexpire = True
    supports_native_join = True

    def __init__(self, app: Any, url: str | None = None, **options: Any) -> None:
        super().__init__(app, url=url, **options)
        self.results = Results(open_file(url))

    def __reduce__(self, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None) -> Any:
        return super().__reduce__(args, {**(kwargs or {}), "url": self.url, "expires": self.expires})

    def as_uri(self, include_password: bool = False) -> str:
        return f"later+{self.url}"

    def exception_safe_to_retry(self, exc: BaseException) -> bool:
        return isinstance(exc, StoreUnavailable)

    def get(self, key: bytes) -> bytes | None:
        return self.results.get([key])[0]

    def mget(self, keys: Iterable[bytes]) -> list[bytes | None]:
        return self.results.get(keys)

    def set(self, key: bytes, value: str | bytes) -> None:
        retry_forever(lambda: self.results.set(key, ensure_bytes(value), self._keep))

    def delete(self, key: bytes) -> None:
        self.results.delete(key)

    def cleanup(self) -> None:
        while self.results.expire():
            pass

    @property
    def _keep(self) -> int | None:
        return math.ceil(self.expires * 1000) if self.expires else None

    @property
    def is_async(self) -> bool:
        """Celery asks this only before it calls a group's ``then`` callbacks."""
        return True

    def wait_for_pending(
        self,
        result: Any,
        timeout: float | None = None,
        interval: float | None = None,
        no_ack: bool = True,
        on_message: Callable[[Any], object] | None = None,
        on_interval: Callable[[], object] | None = None,
        callback: Callable[..., object] | None = None,
        propagate: bool = True,
    ) -> Any:
        if on_message:
            [(_, meta)] = self.get_many([result.id], timeout, interval, no_ack, on_message, on_interval)
        else:
            meta = self.wait_for(result.id, timeout, interval, no_ack, on_interval)
        # This is where Celery raises a parent's exception, so a failed chord gives its member's and not ChordError.
        if on_interval and meta["status"] in states.PROPAGATE_STATES:
            on_interval()
        result._maybe_set_cache(meta)
        return result.maybe_throw(propagate=propagate, callback=callback)

    def wait_for(
        self,
        task_id: str,
        timeout: float | None = None,
        interval: float | None = None,
        no_ack: bool = True,
        on_interval: Callable[[], object] | None = None,
    ) -> Any:
        self._ensure_not_eager()
        for _ in self._looks(topic(self.get_key_for_task(task_id)), timeout, interval, on_interval):
            if (meta := self.get_task_meta(task_id))["status"] in states.READY_STATES:
                return meta
        raise ResultTimeout("The operation timed out.")

    def iter_native(self, result: Any, **options: Any) -> Iterator[tuple[str, Any]]:
        members = defaultdict(list)
        for member in result.results:
            members[member.id].append(member)
        for task_id, meta in super().iter_native(result, **options):
            if isinstance(meta, dict):  # and not an inner group's members
                for member in members[task_id]:
                    member._maybe_set_cache(meta)
            yield task_id, meta

    def get_many(
        self,
        task_ids: Iterable[str],
        timeout: float | None = None,
        interval: float | None = None,
        no_ack: bool = True,
        on_message: Callable[[Any], object] | None = None,
        on_interval: Callable[[], object] | None = None,
        max_iterations: int | None = None,
        READY_STATES: frozenset[str] = states.READY_STATES,
    ) -> Iterator[tuple[str, Any]]:
        pending = {self.get_key_for_task(task_id): task_id for task_id in task_ids}
        mark = None
        for look in self._looks(ANY_RESULT, timeout, interval, on_interval):
            found, mark = self.results.changes(pending, mark)
            for key, value in found.items():
                meta = self.decode_result(value)
                if on_message:
                    on_message(meta)
                if meta["status"] in READY_STATES:
                    yield pending.pop(key), meta
            if not pending or look == max_iterations:
                return
        raise ResultTimeout(f"Operation timed out ({timeout})")

    def _looks(
        self, topic: str, timeout: float | None, interval: float | None, on_interval: Callable[[], object] | None
    ) -> Iterator[int]:
        """Count the times to look: at once, at each notification and at each interval, until the timeout."""
        end = _seconds() + (math.inf if timeout is None else timeout)
        yield (look := 1)
        with closing(self.results.store.listen(topic)) as listener:
            while True:
                yield (look := look + 1)
                if on_interval:
                    on_interval()
                if (left := end - _seconds()) <= 0:
                    return
                listener.wait(min(left, interval or LONGEST_SLEEP))

    # Celery's own counting would take a redelivered member for two, and reads the whole group for each.

    def apply_chord(self, header_result_args: Sequence[Any], body: Any, **_: Any) -> None:
        chord, members = header_result_args
        if isinstance(members, _regen):  # reading it would hold back every member until the generator ends
            self.results.open_chord(chord)
            _generating.set(_generating.get() | {chord})
        else:
            shape = _shape(members)
            self.results.open_chord(chord, _size(shape), json.dumps(shape))

    def set_chord_size(self, group_id: str, chord_size: int) -> None:
        """Only the chord's sender is believed: Celery 5.5 also reports an inner group's size under the chord's id."""
        if group_id in _generating.get():
            _generating.set(_generating.get() - {group_id})
            self.results.size_chord(group_id, chord_size)

    def add_to_chord(self, group_id: str, result: Any) -> None:
        retry_forever(lambda: self.results.grow_chord(group_id, _size(_shape([result]))))

    def on_chord_part_return(self, request: Any, state: str, result: Any, **_: Any) -> None:
        if not request.group or not request.id:
            return
        chord, member = request.group, str(request.id)
        part = ensure_bytes(self.encode([member, state, self.encode_result(result, state)]))
        position = getattr(request, "group_index", None)
        if not (parts := retry_forever(lambda: self.results.add_part(chord, member, position, part))):
            return
        callback = signature(request.chord, app=self.app)
        try:
            callback.delay(self._join(chord, parts))
        except Exception as error:
            log.exception("Chord %r raised: %r", chord, error)
            failure = error if isinstance(error, ChordError) else ChordError(f"Callback error: {error!r}")
            self.chord_error_from_stack(callback, failure)
        retry_forever(lambda: self.results.finish_chord(chord, self._keep))

    def _join(self, chord: str, parts: list[bytes]) -> Any:
        values = []
        for member, state, value in map(self.decode, parts):
            if state in states.PROPAGATE_STATES:
                cause = self.exception_to_python(value)
                raise ChordError(f"Dependency {member} raised {cause!r}") from cause
            values.append((member, value))
        shape = json.loads(retry_forever(lambda: self.results.shape(chord)) or "[]")
        # As on Redis, added members take their places in a flat header, and a nested one keeps its form without them.
        if len(values) > _size(shape) and not any(isinstance(item, list) for item in shape):
            return [value for _, value in values]
        return _fill(shape, dict(values))


def _seconds() -> float:
    """freezegun stops ``time.monotonic``, and a test's ``get(timeout=)`` would then never end."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def _shape(members: Iterable[Any]) -> list[Any]:
    return [_shape(member.results or ()) if isinstance(member, GroupResult) else str(member.id) for member in members]


def _members(shape: list[Any]) -> Iterator[str]:
    for item in shape:
        yield from _members(item) if isinstance(item, list) else [item]


def _fill(shape: list[Any], values: dict[str, Any]) -> list[Any]:
    return [_fill(item, values) if isinstance(item, list) else values[item] for item in shape]


def _size(shape: list[Any]) -> int:
    return len(set(_members(shape)))
