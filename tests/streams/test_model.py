"""Random use of a group, beside a model that keeps each event apart."""

import random

import pytest

from .support import offsets

LEASE, MOST = 1_000, 3


@pytest.mark.parametrize("seed", range(3))
def test_a_group_behaves_as_if_it_kept_each_event_apart(orders, clock, seed):
    chance, consumer = random.Random(seed), orders.consumer("g", types="yes", lease="1s", max_deliveries=MOST)
    owed, dead = {}, set()  # owed: offset -> (when it is next due, deliveries so far)
    consumer.next()

    def take():
        for offset in [offset for offset, (due, count) in owed.items() if due <= clock.now and count >= MOST]:
            dead.add(offset)
            del owed[offset]
        ready = {offset: count + 1 for offset, (due, count) in owed.items() if due <= clock.now}
        events, size = [], chance.randint(1, 9)
        while page := consumer.take(size):
            assert len(page) <= size
            events += page
        assert sorted((event.offset, event.deliveries) for event in events) == sorted(ready.items())
        owed.update({offset: (clock.now + LEASE, count) for offset, count in ready.items()})
        assert (offsets(consumer.dead()), orders.lag("g")) == (sorted(dead), len(owed))

    for _ in range(60):
        delay = chance.choice([0, 0, 1, 3])
        kinds = chance.choices(["yes", "no"], [4, 1], k=chance.randint(0, 8))
        events = orders.publish_many([(kind, {}) for kind in kinds], delay=delay)
        owed.update({event.offset: (clock.now + delay * 1_000, 0) for event in events if event.type == "yes"})
        take()
        done = sorted(chance.sample(sorted(owed), len(owed) // 3))
        assert consumer.ack(*done) == len([owed.pop(offset) for offset in done])
        for offset in chance.sample(sorted(owed), len(owed) // 5):
            consumer.nack(offset, delay=delay)
            owed[offset] = (clock.now + delay * 1_000, owed[offset][1])
            if owed[offset][1] >= MOST:
                dead.add(offset)
                del owed[offset]
        action = chance.random()
        if action < 0.2:
            assert consumer.revive() == len(dead)
            owed.update(dict.fromkeys(dead, (0, 0)))
            dead.clear()
        elif action < 0.4:
            orders.compact()
        clock.advance(chance.choice([0, 400, 1_000]))
