import pytest

from later_plugins import Workflow, current_step

# fakeredis takes seconds over a wide graph.
on_real_stores = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)


class Flows:
    """Builds workflows whose steps return their own name, and fail while it is in ``broken``."""

    def __init__(self, sim):
        self.broken, self.seen, self._sim = set(), {}, sim
        self._task = sim.task(body=self._body, name="step")

    def _body(self, name):
        self.seen[name] = current_step()
        if name in self.broken:
            raise ValueError(f"{name} is broken")
        return name

    def call(self, name):
        return self._sim.call(self._task, name)

    def of(self, **steps):
        """Each step is given as its parents' names, or as all its options."""
        workflow = Workflow("flow")
        for name, given in steps.items():
            workflow.step(name, self.call(name), **(given if isinstance(given, dict) else {"after": given.split()}))
        return workflow

    def diamond(self):
        return self.of(a="", b="a", c="a", d="b c")

    def fan(self, width, **options):
        middle = {f"m{number}": {"after": "top", **options} for number in range(width)}
        return self.of(top="", **middle, join=" ".join(middle))


@pytest.fixture
def flows(sim):
    return Flows(sim)
