"""A pump's part in alerts: claims those that are due, logs them, and has the hooks called."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from ..core.errors import LaterError
from ..core.host_api import Host
from ..core.hosts import using
from ..core.records import load, to_json
from ..core.settings import settings
from ..storage.base import Store
from . import hooks
from .alert import KINDS, Alert, Facts, alert_of
from .ledger import Due, Ledger
from .logs import log_alert
from .store import alert_store

_LOOK_EVERY = 0.9
_WAIT_AT_STOP = 5.0


@dataclass
class _Delivery:
    working: list[threading.Thread]
    """One for each hook that has yet to hear of all its alerts."""
    give_up: float
    """Its claim is let go by then, lest a slow hook make another pump deliver it again."""

    @property
    def is_over(self) -> bool:
        return not self.working or time.monotonic() >= self.give_up


class AlertWork:
    def __init__(self, store: Store, host: Host, pump_id: str) -> None:
        self._store, self._host, self._id = store, host, pump_id
        self._caller = hooks.Caller()
        self._deliveries: dict[str, _Delivery] = {}
        self._claimed = 0
        self._next_look = 0.0

    def beat(self) -> None:
        self._next_look = 0.0

    def tick(self) -> int | None:
        over = [name for name, delivery in self._deliveries.items() if delivery.is_over]
        if not (over or self._store.clock) and time.monotonic() < self._next_look:
            return None
        self._next_look = time.monotonic() + _LOOK_EVERY
        return self._turn(over, may_claim=True)

    def stop(self) -> None:
        """Give the hooks a moment to end, and let go of every claim, since its alerts are in the log."""
        end = time.monotonic() + _WAIT_AT_STOP
        for thread in [thread for delivery in self._deliveries.values() for thread in delivery.working.copy()]:
            thread.join(max(end - time.monotonic(), 0))
        self._caller.stop()
        while self._deliveries:
            self._turn(list(self._deliveries), may_claim=False)

    def _turn(self, over: Sequence[str], may_claim: bool) -> int | None:
        now, fields = alert_store(self._store).read()
        old, lease = fields.get("ledger", ""), settings().lease
        ledger = load(Ledger, json.loads(old or "{}"))
        before, counts = asdict(ledger), {str(kind): int(fields.get(kind, 0)) for kind in KINDS}
        for name in over:
            ledger.claims.pop(name, None)
        due: list[Due] = []
        if may_claim and hooks.registered and ledger.hooked_until < now + lease // 2 and not self._store.clock:
            ledger.hooked_until = now + lease
        if may_claim := may_claim and (bool(hooks.registered) or ledger.hooked_until <= now):
            for name, claim in list(ledger.claims.items()):
                if claim["ends"] <= now and name not in self._deliveries:
                    due += ledger.claims.pop(name)["alerts"]
            due += ledger.take(counts, _latest(fields), now)
        name = f"{self._id}-{self._claimed}"
        if due:
            ledger.claims[name] = {"ends": now + lease, "alerts": due}
        taken = {kind: state["taken"] for kind, state in ledger.kinds.items()}
        if asdict(ledger) != before and not alert_store(self._store).swap(old, to_json(asdict(ledger)), taken):
            return 0
        for done in over:
            del self._deliveries[done]
        if due:
            self._claimed += 1
            delivery = self._deliveries[name] = _Delivery([], time.monotonic() + lease / 3_000)
            self._deliver([alert_of(*one) for one in due], delivery)
            if delivery.is_over:
                return 0
        next_due = ledger.next_due(counts) if may_claim else None
        return next_due - now if next_due and next_due > now else None

    def _deliver(self, alerts: Sequence[Alert], delivery: _Delivery) -> None:
        for alert in alerts:
            about = {name: getattr(alert, name) for name in ("kind", "count", "job", "task", "queue", "room", "key")}
            log_alert(KINDS[alert.kind][0], alert.kind, alert.message, about)
        for hook in hooks.registered.copy():
            if self._store.clock:  # a test, which runs its jobs in this thread too
                for alert in alerts:
                    hooks.call_here(hook, alert)
            else:
                work = (hook, alerts, delivery)
                thread = threading.Thread(target=self._call, args=work, name="later-alerts", daemon=True)
                delivery.working.append(thread)
                thread.start()

    def _call(self, hook: hooks.Hook, alerts: Sequence[Alert], delivery: _Delivery) -> None:
        try:
            with using(self._host):
                for alert in alerts:
                    self._caller.call(hook, alert)
        finally:
            delivery.working.remove(threading.current_thread())
        with suppress(LaterError):
            self._store.notify("pump")


def _latest(fields: Mapping[str, str]) -> dict[str, list[Facts]]:
    found: dict[str, list[Facts]] = {}
    for name, text in fields.items():
        if ":" in name:
            found.setdefault(name.partition(":")[0], []).append(json.loads(text))
    return {kind: sorted(facts, key=lambda one: one["number"]) for kind, facts in found.items()}
