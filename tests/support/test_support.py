"""The other tests' claims about crashes and outages are only as good as these tools."""

import os
import sys

import kombu
import psutil
import redis

from tests.support.servers import RedisServer

FAMILY = """
import os, time
if os.fork() == 0:
    os.setsid()
    print("detached")
time.sleep(100)
"""


def test_kill_reaches_a_child_that_left_the_group(processes):
    process = processes.start([sys.executable, "-c", FAMILY])
    process.wait_for_log("detached")
    family = process.tree()
    process.kill()
    assert len(family) == 2
    assert [member for member in family if member.is_running() and member.status() != psutil.STATUS_ZOMBIE] == []


def test_redis_comes_back_on_its_port_with_its_data(tmp_path):
    with RedisServer(tmp_path, "--appendonly", "yes", "--appendfsync", "always") as server:
        redis.Redis.from_url(server.url()).set("kept", 1)
        server.kill()
        server.start()
        assert redis.Redis.from_url(server.url()).get("kept") == b"1"


def test_rabbit_gives_a_working_virtual_host_and_listens_on_loopback_alone(rabbit_url):
    with kombu.Connection(rabbit_url) as connection, connection.SimpleQueue("q") as queue:
        queue.put("hello")
        assert queue.get(timeout=30).payload == "hello"
    [pid] = {found.pid for found in psutil.net_connections() if found.laddr.port == connection.port and found.pid}
    script = psutil.Process(os.getsid(pid))
    sockets = [found for member in [script, *script.children(recursive=True)] for found in member.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
