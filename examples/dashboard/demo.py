"""The dashboard of a busy shop, with no server to set up: ``python examples/dashboard/demo.py``.

It fills a temporary store, and starts two workers and ``later dashboard``, which takes any options that you add.
"""

import logging
import signal
import subprocess
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import past
import shop

from later_plugins import NoWorkerWarning, Schedule, call, configure, defer


def start_trouble():
    shop.sync("acme", 110)
    shop.sync("initech", 45)
    defer(call(shop.sync_contact, "hooli", -1, api_key="a secret"))
    shop.sync("hooli", 25)
    shop.crm.pause(key="umbrella")
    shop.sync("umbrella", 12)
    shop.resize_all("spring-catalogue", 300)
    shop.month_end().start()
    for order in range(8):
        defer(call(shop.capture_payment, order))
        defer(call(shop.send_receipt, order).set(queue="mail"), delay=f"{order + 1}h", key=f"reminder:{order}")
    defer(call(shop.report, "audit").set(queue="reports"))  # no worker serves this queue

    warehouse = shop.orders.consumer("warehouse", max_deliveries=1)
    events = warehouse.take(300)
    warehouse.nack(*events[:4], reason="the address has no postcode")
    warehouse.ack(*events[4:])

    Schedule.create("take-orders", "6s", call(shop.take_order))
    Schedule.create("newsletter", "fridays at 4pm", call(shop.report, "news"), timezone="America/New_York").pause()


def later(*arguments, **options):
    command = [sys.executable, "-m", "later_plugins.cli", *arguments]
    return subprocess.Popen(command, cwd=Path(__file__).parent, **options)


def main(store):
    print("Filling a store with three hours of work...", file=sys.stderr)
    logging.disable(logging.ERROR)  # the failures are meant
    warnings.simplefilter("ignore", NoWorkerWarning)
    configure(store=store)
    past.play()
    start_trouble()
    run = ("run", "--db", store, "--app", "shop", "-c", "2", "--queues")
    processes = [later(*run, queue, stderr=subprocess.DEVNULL) for queue in past.QUEUES]
    try:
        processes.append(later("dashboard", "--db", store, *sys.argv[1:]))
        return processes[-1].wait()
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.wait()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        sys.exit(main(Path(folder, "shop.sqlite3")))
