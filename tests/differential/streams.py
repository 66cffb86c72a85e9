"""Seeded operations on streams, their groups and retention, and on events that become jobs."""

from types import MappingProxyType

from later_plugins import Stream, emit, on

from .jobs import JobsPlay

TYPES = ["order.created", "order.paid", "user.created", "é"]
PATTERNS = ["*", "order.*", "*.created", "é,o*d", "o*.*a*d"]
GROUPS = ["billing", "mail: eu", "jobs"]


class StreamsPlay(JobsPlay):
    weights = MappingProxyType(
        {"publish": 14, "emit": 4, "subscribe": 2, "consume": 20, "settle": 20, "steer_dead": 4, "steer_group": 3}
        | {"configure": 3, "compact": 2, "look": 3, "start": 2, "end": 3, "wait": 3, "freeze": 5}
    )

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.streams = [Stream("orders"), Stream("a {b}", max_events=12)]
        self.in_hand = []

    def stream(self):
        return self.dice.choice([*self.streams, self.streams[0]])

    def delay(self):
        return self.dice.choice([None, None, None, 1, 20])

    def publish(self):
        dice = self.dice
        pairs = [(dice.choice(TYPES), {"n": next(self.numbers)}) for _ in range(dice.choice([1, 1, 3, 8]))]
        self.note("published", self.stream().publish_many(pairs, delay=self.delay(), metadata={"by": "play"}))

    def emit(self):
        self.note("emitted", emit(self.dice.choice(TYPES), next(self.numbers), delay=self.delay()))

    def subscribe(self):
        dice = self.dice
        call = self.sim.call(self.tasks[0])
        where = dice.choice([None, lambda event: event.offset % 2, lambda event: 1 / (event.offset % 3)])
        if dice.random() < 0.5:
            on(dice.choice(PATTERNS), call, where=where, name=dice.choice("pq"))
        else:
            self.stream().subscribe(call, group="jobs", where=where)
        self.sim.pump.beat()

    def consume(self):
        dice = self.dice
        options = {"lease": dice.choice([1, 3, 30]), "max_deliveries": dice.randint(1, 3)}
        options = dice.choice([{}, options, {"types": dice.choice(PATTERNS), "replace": dice.random() < 0.7}])
        consumer = self.stream().consumer(dice.choice(GROUPS[:2]), **options)
        events = consumer.take(dice.choice([1, 2, 6]))
        self.note("taken", events)
        self.in_hand += [(consumer, events)] if events else []

    def settle(self):
        """Some of one read's events, which stay in hand so that they are also settled twice, and too late."""
        if not self.in_hand:
            return
        dice = self.dice
        consumer, events = dice.choice(self.in_hand[-5:])
        events = dice.sample(events, dice.randint(1, len(events)))
        actions = [
            lambda: consumer.ack(*events),
            lambda: consumer.ack(*(event.offset for event in events)),
            lambda: consumer.nack(*events, delay=dice.choice([0, 2]), reason="no"),
            lambda: consumer.extend(*events, lease=dice.choice([1, 15])),
        ]
        self.note("settled", dice.choice(actions)())

    def steer_dead(self):
        consumer = self.stream()[self.dice.choice(GROUPS)]
        dead = consumer.dead()
        self.note("dead", dead)
        action = self.dice.choice([consumer.revive, consumer.revive, consumer.discard])
        self.note("steered", action(*self.dice.sample(dead, min(len(dead), self.dice.randint(0, 2)))))

    def steer_group(self):
        stream, group = self.stream(), self.dice.choice(GROUPS)
        if self.dice.random() < 0.3:
            self.note("deleted", stream.delete_group(group))
        else:
            self.note("rewound", stream.rewind(group, self.dice.randint(0, 30)))

    def configure(self):
        choices = {
            "retention": [None, 5, 60],
            "max_events": [None, 4, 20],
            "force_after": [None, 0, 10],
            "schemas": [None, None, {"é": {"type": "array"}}],
        }
        names = self.dice.sample(list(choices), 2)
        self.stream().configure(**{name: self.dice.choice(choices[name]) for name in names})

    def compact(self):
        before = self.dice.choice([None, self.dice.randint(0, 40)])
        self.note("compacted", self.stream().compact(before=before, force=self.dice.random() < 0.3))

    def end(self):
        if job := self.pick(self.running):
            job.finish(error=self.dice.choice([None, ValueError("no")]))

    def look(self):
        for stream in Stream.all():
            self.note(stream.name, [stream.status(), list(stream.replay()), list(stream.history(3, 9))])
