"""A sync of many Shopify shops: ``pip install httpx``, then ``python examples/quotas/tenants.py``.

Each shop has a bucket of query points, whose size depends on its plan. The room declares the largest, and follows what
each shop reports. One shop is far larger than the rest and is sent first, yet the small ones do not wait for it. The
buckets here refill ten times as fast as Shopify's.
"""

import time

import httpx
import mocks
from celery import Celery
from stage import API, BROKER, workers

from later_celery import Batch, BatchResults, WaitingRoom, call, check_quota

PRODUCTS = "query($first: Int!, $after: String) { products(first: $first, after: $after) { nodes { id } } }"

app = Celery("tenants", broker=BROKER)
client = httpx.Client(base_url=API)
shopify = WaitingRoom("shopify", times=2_000, period=2, key="shop", cost="first", concurrency=4, provider="shopify")


@app.task
@shopify
def sync_page(shop: str, after: str, first: int = 250) -> list[object]:
    reply = client.post(
        f"/{shop}/graphql.json", json={"query": PRODUCTS, "variables": {"first": first, "after": after}}
    )
    return check_quota(reply).raise_for_status().json()["data"]["products"]["nodes"]


def main() -> None:
    pages = {"giant": 42} | {f"shop-{number}": 8 for number in range(6)}
    with mocks.Shopify(1_000, period=2, plans={"giant": 2_000}) as api, workers(app, api.url):
        began, batches = time.time(), {}
        for shop, count in pages.items():
            with Batch() as batches[shop]:
                batches[shop].extend(call(sync_page, shop, f"page {page}") for page in range(count))
        statuses = []
        for shop in reversed(pages):
            statuses.append(BatchResults(batches[shop].id).wait(timeout=120))
            print(f"{shop} was done within {time.time() - began:.1f}s")

    succeeded, failed = sum(status.succeeded for status in statuses), sum(status.failed for status in statuses)
    print(f"{succeeded} succeeded, {failed} failed, and the API refused {api.refused} calls")


if __name__ == "__main__":
    main()
