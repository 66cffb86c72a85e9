"""In what order files run, so that the cores stay busy to the end."""

from xdist.scheduler import LoadFileScheduling

# These run first, so that no long file is left for the end, when the other processes have nothing to do.
LONGEST = (
    "outages/test_workers.py",
    "workers/test_every_host.py",
    "celery/test_workers.py",
    "schedule/test_workers.py",
    "rooms/test_adaptive.py",
    "dashboard/test_browser.py",
    "workers/",
    "chaos/",
    "docs/",
    "cli/test_hand_back.py",
    "cli/test_hosts.py",
    "outages/",
    "rq/test_workers.py",
    "celery_sqlite/test_crashes.py",
    "differential/",
    "examples/",
    "workflows/test_workers.py",
    "streams/test_hosts.py",
    "celery/",
    "endings/",
    "coalesce/",
    "rq/",
    "celery_sqlite/",
    "sending/",
    "local/",
    "guest/",
    "web/",
    "upgrade/",
    "dashboard/",
    "engine/",
    "storage/",
    "topologies/",
    "observing/",
)


def place(item):
    return next((n for n, start in enumerate(LONGEST) if item.nodeid.startswith(f"tests/{start}")), len(LONGEST))


class FromBothEnds(LoadFileScheduling):
    """The first files mostly wait for real workers, and the last only compute. One process begins with the last."""

    def _assign_work_unit(self, node):
        if node is self.nodes[-1]:
            self.workqueue.move_to_end(next(reversed(self.workqueue)), last=False)
        super()._assign_work_unit(node)
