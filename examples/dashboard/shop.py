"""A made-up shop, whose jobs meet rate limits, outages and bad data."""

import random
import time

from later_plugins import Batch, Breaker, RetryAfter, Stream, WaitingRoom, Workflow, call, defer, every

TENANTS = ["acme", "globex", "initech", "umbrella", "hooli", "wayne", "stark", "wonka"]

crm = WaitingRoom("crm", times=20, period="1m", key="tenant")
mail = WaitingRoom("mail", times=12, period="1m")
images = WaitingRoom("images", times=2, period="2s", concurrency=2)
payments = WaitingRoom("payments", times=50, period="1m", breaker=Breaker(failures=3, cooldown="10m"))
orders = Stream("orders", retention="7d")

dice = random.Random(7)
work = time.sleep


@crm
def sync_contact(tenant, contact, api_key):
    work(0.2)
    if tenant == "hooli" and contact < 0:
        raise RetryAfter("25m")
    if dice.random() < 0.02:
        raise TimeoutError("crm.example.com did not answer within 30s")
    return {"contact": contact, "changed": ["email", "phone"]}


@mail
def send_receipt(order):
    work(0.3)


@payments
def capture_payment(order):
    raise ConnectionError("the payment gateway answered 503")


@images
def resize(photo):
    work(0.6)
    if photo % 17 == 5:
        raise ValueError(f"photo-{photo}.heic is not an image that can be read")
    if photo % 41 == 9:
        raise MemoryError(f"photo-{photo}.png has 900 megapixels")
    return {"photo": photo, "widths": [320, 960, 1920]}


def step(name):
    work(2)
    if name == "broken":
        raise KeyError("the export has no column 'currency'")
    return name


def index_order(event):
    return event.data["order"]


def report(name):
    return f"{name} is done"


def take_order():
    order = dice.randrange(10_000, 99_999)
    orders.publish("order.placed", {"order": order, "cents": dice.randrange(500, 20_000)})
    defer(call(send_receipt, order).set(queue="mail"))
    sync(dice.choice(TENANTS), 1)


def sync(tenant, contacts):
    for _ in range(contacts):
        defer(call(sync_contact, tenant, dice.randrange(9_999), api_key="a secret").set(tags=["sync"]))


def resize_all(name, photos):
    with Batch(name) as batch:
        batch.extend((f"photo-{photo}", call(resize, photo)) for photo in range(photos))


def month_end(export="refunds"):
    flow = Workflow("month-end")
    flow.step("close books", call(step, "close"))
    flow.step("export sales", call(step, "sales"), after="close books")
    flow.step("export refunds", call(step, export), after="close books")
    flow.step("export taxes", call(step, "taxes"), after="close books")
    flow.step("reconcile", call(step, "reconcile"), after=["export sales", "export refunds"])
    flow.step("sign off", call(step, "sign"), after=["reconcile", "export taxes"], wait_for="books.approved")
    flow.step("send report", call(step, "send"), after="sign off")
    return flow


orders.subscribe(call(index_order), group="search", types="order.*")
every("hourly", call(report, "stock"), name="stock-check", timezone="UTC")
every("weekdays at 9am", call(report, "digest"), name="sales-digest", timezone="Europe/Paris")
every("0 3 1 * *", call(report, "invoices"), name="invoices", timezone="UTC")
