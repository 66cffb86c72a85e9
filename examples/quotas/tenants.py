"""A sync for many tenants: ``python examples/quotas/tenants.py``.

The provider allows each tenant 5 calls a second, and all of them together 30. One tenant is far larger than the rest
and is sent first, yet the small ones do not wait for it.
"""

import time
from collections import defaultdict
from typing import Any

from celery import Celery
from stage import BROKER, Quota, post, stage

from later_celery import Batch, BatchResults, RetryAfter, WaitingRoom, call

app = Celery("tenants", broker=BROKER)


@app.task
@WaitingRoom("crm-tenant", times=5, period=1.1, key="tenant")
@WaitingRoom("crm", times=30, period=1.1)
def sync_page(tenant: str, page: int) -> float:
    reply = post(tenant=tenant, page=page)
    if reply.status == 429:
        raise RetryAfter(reply.retry_after)
    return time.time()


def main() -> None:
    everyone, each = Quota(30, 1), defaultdict(lambda: Quota(5, 1))

    def answer(request: Any) -> Any:
        quotas = (everyone, each[request["tenant"]])
        if not all(quota.has_room_for(1) for quota in quotas):
            return None
        for quota in quotas:
            quota.spend(1)
        return request

    pages = {"giant": 30} | {f"shop-{number}": 4 for number in range(15)}
    with stage(app, answer) as provider:
        began = time.time()
        with Batch() as batch:
            for tenant, count in pages.items():
                batch.extend((f"{tenant}/{page}", call(sync_page, tenant, page)) for page in range(count))
        status = BatchResults(batch.id).wait(timeout=120, progress=True)

    ends = BatchResults(batch.id).results()
    small = max(end for key, end in ends.items() if key.startswith("shop")) - began
    print(f"15 small tenants were done after {small:.1f}s, and the giant after {max(ends.values()) - began:.1f}s")
    print(f"{status.succeeded} succeeded, {status.failed} failed, and the API answered 429 {provider.refused} times")


if __name__ == "__main__":
    main()
