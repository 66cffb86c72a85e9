"""A provider that enforces a limit, and a fleet with an endless backlog that calls it, on a virtual clock."""

import heapq
import itertools
import math
import random
from collections import deque

from later_plugins import RetryAfter
from later_plugins.jobs.running import running
from later_plugins.rooms.store import room_store


class Bucket:
    """Each kind allows ``size`` in ``period`` milliseconds. ``wait`` charges a call, or says how long it must wait."""

    def __init__(self, size, period):
        self.size, self.period, self.left, self.time = size, period, size, 0

    def wait(self, now, cost=1):
        self.left, self.time = min(self.left + (now - self.time) * self.size / self.period, self.size), now
        if self.left < cost:
            return (cost - self.left) * self.period / self.size
        self.left -= cost
        return 0

    def says(self):
        reset = math.ceil((self.size - self.left) * self.period / self.size)
        return {"refills": True, "size": self.size * 1000, "remaining": int(self.left) * 1000, "reset": reset}


class Fixed(Bucket):
    ends = 0

    def wait(self, now, cost=1):
        self.time = now
        if now >= self.ends:
            self.left, self.ends = self.size, now + self.period - (now + self.period // 3) % self.period
        if self.left < cost:
            return self.ends - now
        self.left -= cost
        return 0

    def says(self):
        return {"remaining": self.left * 1000, "ends": self.ends}


class Sliding(Bucket):
    def __init__(self, size, period):
        self.size, self.period, self.calls = size, period, deque()

    def wait(self, now, cost=1):
        while self.calls and self.calls[0] <= now - self.period:
            self.calls.popleft()
        if len(self.calls) >= self.size:
            return self.calls[-self.size] + self.period - now
        self.calls.append(now)
        return 0


class Traffic:
    """Calls take 2 to 30 ms to arrive. A reply takes about ``latency`` more, and a refusal at most about 100."""

    def __init__(
        self, sim, room, provider, *, latency=500, slots=32, retry_after=True, counts=False, costs=(1,), seed=1
    ):
        self.sim, self.provider, self.task = sim, provider, sim.task(room)
        self.latency, self.slots, self.retry_after, self.counts, self.costs = latency, slots, retry_after, counts, costs
        self.dice, self.order = random.Random(seed), itertools.count()
        self.events, self.calls, self.unstarted, self.declared = [], [], 0, 0

    def run(self, seconds):
        """Gives the cost that was accepted in this time, and the share of calls that were refused."""
        clock, before = self.sim.clock, len(self.calls)
        end, look = clock.now + seconds * 1000, clock.now
        while (now := min(look, self.events[0][0] if self.events else end, end)) < end:
            clock.now = now
            if self.events and self.events[0][0] == now:
                _, _, happen, *details = heapq.heappop(self.events)
                look = now if happen(*details) else look
            else:
                look = now + self._start_some()
        clock.now = end
        calls = self.calls[before:]
        return sum(cost for _, cost, wait in calls if not wait), sum(bool(wait) for *_, wait in calls) / len(calls)

    def at(self, delay, *event):
        heapq.heappush(self.events, (self.sim.clock.now + math.ceil(delay), next(self.order), *event))

    def _start_some(self):
        sim = self.sim
        if sim.clock.now >= self.declared + 5_000:
            self.declared = sim.clock.now
            sim.pump.beat()
        held = []
        while self.unstarted < 3:
            sim.send(self.task, None, None, self.dice.choice(self.costs), id=f"job-{next(self.order)}")
            self.unstarted += 1
            held += sim.park()
        if not self.slots:
            return 1_000
        held += sim.take_stored(1)
        for job in held:
            assert job.start()
            self.slots, self.unstarted = self.slots - 1, self.unstarted - 1
            self.at(self.dice.uniform(2, 30), self._arrive, job)
        wait = sim.taker.store_wait
        return 0 if self.unstarted < 2 else 1_000 if wait is None else min(wait, 1_000)

    def _arrive(self, job):
        wait = self.provider.wait(self.sim.clock.now, job.args[2])
        self.calls.append((self.sim.clock.now, job.args[2], wait))
        latency = min(self.latency, 100) if wait else self.latency
        self.at(latency * self.dice.uniform(0.3, 1.7), self._reply, job, wait, self.counts and self.provider.says())

    def _reply(self, job, wait, said):
        self.slots += 1
        if said:
            if "ends" in said:
                said["reset"] = max(said.pop("ends") - self.sim.clock.now, 0)
            turn = job.inside(running.get)
            room_store(self.sim.store).report(turn.id, turn.token, [said | {"need": turn.needs[0]}])
        if wait:
            job.postpone(RetryAfter(math.ceil(wait / 1000) if self.retry_after else None))
            self.unstarted += 1
        else:
            job.finish()
        return True
