"""An application on the simulated host, declared alike by the old version and by this one."""

import later_plugins as lp

SECRET_BROKER = "celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/"
ITS_NEW_NAME = "celery:sql://sqla+postgresql://db/jobs:None/?prefix=shop-"
BEGAN = 1_800_000_000_000


class Engine:
    def __init__(self, sim):
        self.sim = sim
        self.api = lp.WaitingRoom("api", times=2, period="10m")
        self.tenants = lp.WaitingRoom("tenants", times=1, period="10m", window="bucket", burst=1, key="key")
        self.slots = lp.WaitingRoom("slots", concurrency=1)
        self.flaky = lp.WaitingRoom("flaky", times=100, period="1m", breaker=lp.Breaker(failures=1, cooldown="1h"))
        self.wide = lp.WaitingRoom("wide", times=100, period="1m")
        self.broken = True
        for name in ("api", "tenants", "slots", "wide"):
            sim.task(getattr(self, name), name=name)
        sim.task(self.flaky, name="flaky", body=lambda value: self.fragile(value))
        sim.task(name="fragile", body=lambda value: self.fragile(value))
        sim.task(name="plain")
        sim.task(name="hear", body=lambda event: event.data)
        sim.task(name="journaled", body=lambda value: self.fragile(lp.journal("entry", lambda: self.broken)))

    def fragile(self, value):
        if self.broken:
            raise ValueError("broken")
        return value

    def declare(self):
        call = self.sim.call
        lp.every("1h", call("plain", "named"), name="hourly")
        lp.every("0 * * * *", call("plain", "unnamed"), timezone="Asia/Tokyo")
        lp.on("order.*", call("hear"), name="listener")
        self.sim.pump.beat()


def with_broker(sim_class, name):
    class Named(sim_class):
        broker = name

        def _message(self, *arguments):
            message = super()._message(*arguments)
            message.route = message.route._replace(broker=name)
            return message

    return Named
