"""Waiting on a condition instead of sleeping."""

import time


def wait_until(condition, timeout=30, what=None):
    """Return the first truthy value of ``condition()``, or fail naming ``what`` was waited for."""
    __tracebackhide__ = True
    end = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > end:
            what = what or getattr(condition, "__qualname__", condition)
            raise AssertionError(f"waited {timeout}s for {what}; last saw {value!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return value
