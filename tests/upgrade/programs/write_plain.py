"""Run by the old version: jobs for the plain worker. On SQLite the last of them stay in the inbox."""

import subprocess
import sys

import shop

import later_plugins as lp

lp.defer(lp.call(shop.plain, "done"), key="done")
lp.defer(lp.call(shop.twice, "retry").set(retries=1, backoff="1h"), key="retry")
subprocess.run([sys.executable, "-m", "later_plugins.cli", "run", "--app", "shop", "--burst"], check=True, timeout=60)

lp.defer(lp.call(shop.limited, "limited"), key="limited")
for name, priority in (("second", 0), ("third", 0), ("first", 200)):
    lp.defer(lp.call(shop.plain, name).set(priority=priority), key=name)
for name, priority in (("fourth", 0), ("last", -200), ("fifth", 0)):
    lp.defer(lp.call(shop.plain, name).set(priority=priority))
