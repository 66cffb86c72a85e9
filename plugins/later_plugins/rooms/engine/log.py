"""A limit's recent starts. Every kind of window keeps them, so that a new definition knows what the old one spent."""

from __future__ import annotations

from ..constants import EXACT_ENTRIES, LOG_SLICES
from .models import Limit
from .records import RoomRecords

# Past this many entries, starts within a thousandth of the period share the later time, which bounds the log's size.


class StartLog:
    def __init__(self, records: RoomRecords, limit: Limit) -> None:
        self._records = records
        self._starts = records.tables.starts
        self.limit = limit
        self.now = records.now

    def trim(self, span: int) -> None:
        limit = self.limit
        limit.span = span
        if not limit.entries or limit.oldest > self.now - span:
            return
        with self._starts.after(self.limit.id, 0) as entries:
            for limit.oldest, amount in entries:
                if limit.oldest > self.now - span:
                    break
                limit.total -= amount
                limit.entries -= 1
        if self._records.read_only:
            return
        self._starts.trim(limit.id, self.now - span)
        if limit.entries and limit.oldest <= self.now - span:
            self._records.recount_log(limit)
        self._records.save(limit)

    def used(self, period: int) -> int:
        if period >= self.limit.span:
            return self.limit.total
        with self._starts.after(self.limit.id, self.now - period) as entries:
            return sum(amount for _, amount in entries)

    def frees(self, period: int, amount: int) -> int:
        """When ``amount`` of what is in the window will have left it. If the log is lost, that is when all has."""
        with self._starts.after(self.limit.id, self.now - period) as entries:
            for time, spent in entries:
                amount -= spent
                if amount <= 0:
                    return int(time) + period
        return max(self.limit.newest, self.now - period + 1) + period

    def add(self, amount: int, shortest: int) -> None:
        limit = self.limit
        time, width = max(self.now, limit.newest), -(-shortest // LOG_SLICES) if limit.entries >= EXACT_ENTRIES else 1
        if limit.entries and limit.newest // width == time // width:
            self._change(limit.newest, time, amount)
        else:
            self._starts.add(limit.id, time, amount)
            limit.entries += 1
            limit.total += amount
        limit.newest, limit.oldest = time, time if limit.entries == 1 else limit.oldest
        limit.keep = max(limit.keep, time + limit.span)

    def refund(self, started: int, amount: int) -> None:
        """A start that has left the log has nothing to give back."""
        if started > self.now - self.limit.span:
            with self._starts.after(self.limit.id, started - 1) as entries:
                entry = next(entries, None)
            if entry:
                self._change(entry[0], entry[0], -min(amount, entry[1]))

    def _change(self, time: int, new_time: int, change: int) -> None:
        self._starts.change(self.limit.id, time, new_time, change)
        self.limit.total += change
