"""What the checks excuse is the hosts' own doing: these workers are stock, and import nothing of ours."""

import sys

import celery
import pytest
import redis
import rq

from tests.support.proxy import Proxy
from tests.support.rig import ROOT
from tests.support.servers import RedisServer
from tests.support.waiting import wait_until

from .checks import quit_by_its_host


class Stock:
    def __init__(self, host, processes, server, proxy):
        self.host, self.server, self.proxy = host, server, proxy
        self.client = redis.Redis.from_url(server.url())
        url = proxy.fresh_url()
        celery_argv = ["celery", "-A", "tests.chaos.stock", "worker", "-l", "INFO", "-c", "1", "--without-mingle"]
        # With two queues RQ pops a job outright, as Celery always does.
        argv = celery_argv if host == "celery" else ["rq.cli", "worker", "-u", url, "default", "other"]
        self.worker = processes.start([sys.executable, "-m", *argv], {"STOCK_BROKER": url}, cwd=ROOT)

    def send(self, seconds):
        if self.host == "rq":
            return rq.Queue(connection=self.client).enqueue("time.sleep", seconds).id
        with celery.Celery(broker=self.server.url(), set_as_current=False) as app:
            return app.send_task("nap", [seconds]).id

    def run(self, seconds=0):
        self.worker.wait_for_log(self.send(seconds))


@pytest.mark.parametrize("host", ["celery", "rq"])
def test_a_stock_worker_loses_a_job_with_a_reply_and_quits_when_redis_is_full(host, processes):
    with RedisServer() as server, Proxy(server) as proxy:
        stock = Stock(host, processes, server, proxy)
        proxy.lose_replies(lambda request: not proxy.lost and (b"BRPOP" in request or b"BLPOP" in request))
        wait_until(lambda: stock.client.info("clients")["blocked_clients"], 90, "the worker to wait for a job")
        lost = stock.send(0)
        wait_until(lambda: proxy.lost)
        stock.run()
        assert lost not in stock.worker.log
        assert not stock.client.exists("celery", "rq:queue:default")
        assert not any(lost.encode() in message for message in stock.client.hvals("unacked"))

        for _ in range(20):
            stock.send(0.2)
        stock.client.config_set("maxmemory", 1)
        wait_until(lambda: not stock.worker.alive, 90, "the worker to quit")
        assert quit_by_its_host(stock.worker.log)


def test_a_stock_rq_worker_fails_a_job_and_then_quits_when_its_own_writes_are_cut_off(processes):
    with RedisServer() as server, Proxy(server) as proxy:
        stock = Stock("rq", processes, server, proxy)
        stock.worker.wait_for_log("Listening on")
        proxy.lose_replies(lambda request: not proxy.lost and b"\r\nstarted\r\n" in request and b"rq:job:" in request)
        job = rq.job.Job.fetch(stock.send(0), stock.client)
        assert "ConnectionError" in wait_until(job.latest_result, 60).exc_string

        proxy.lose_replies(lambda request: b"\r\nbusy\r\n" in request)
        stock.send(0)
        wait_until(lambda: not stock.worker.alive, 90, "the worker to quit")
        assert quit_by_its_host(stock.worker.log)
