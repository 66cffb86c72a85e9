"""A clock that moves only when told to."""


class Clock:
    def __init__(self, now=1_800_000_000_000):
        self.now = now

    def advance(self, ms):
        self.now += ms
        return self.now

    def __call__(self):
        return self.now
