"""Redis in more than one process, on loopback."""

from contextlib import ExitStack, suppress

import redis

from tests.support.processes import Process
from tests.support.servers import RedisServer, free_port
from tests.support.waiting import wait_until


def ask(server, *command):
    with redis.Redis("127.0.0.1", server.port, decode_responses=True, protocol=2) as client:
        return client.execute_command(*command)


class _Group(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def __enter__(self):
        with ExitStack() as undo:
            undo.push(self)
            self._launch()
            undo.pop_all()
        return self


class Cluster(_Group):
    """Three masters, each with a third of the slots."""

    def client(self, **options):
        return redis.RedisCluster("127.0.0.1", self.nodes[0].port, **options)

    def flush(self):
        for node in self.nodes:
            ask(node, "FLUSHALL")

    def owner(self, key):
        with self.client() as client:
            return next(node for node in self.nodes if node.port == client.get_node_from_key(key).port)

    def _launch(self):
        self.nodes, buses = [], [free_port() for _ in range(3)]
        for number, bus in enumerate(buses):
            config = ("--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-ip", "127.0.0.1")
            node = self.enter_context(RedisServer(self.folder / str(number), *config))
            ask(node, "CLUSTER", "ADDSLOTS", *range(16_384 * number // 3, 16_384 * (number + 1) // 3))
            ask(node, "CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            for other, its_bus in zip(self.nodes, buses, strict=False):
                ask(node, "CLUSTER", "MEET", "127.0.0.1", other.port, its_bus)
            self.nodes.append(node)
        self.restart()

    def restart(self):
        """Start any node that is down, and wait until the cluster serves."""
        for node in self.nodes:
            node.start()
        wait_until(lambda: all(ask(node, "CLUSTER INFO")["cluster_state"] == "ok" for node in self.nodes))


class _Watcher(RedisServer):
    def _launch(self):
        config = self.folder / "sentinel.conf"
        config.write_text("\n".join(["bind 127.0.0.1", f"port {self.port}", f"dir {self.folder}", *self._config, ""]))
        self.process = Process([self._program, config, "--sentinel"], self.folder / "sentinel.log")
        self.process.wait_for_log("+monitor")


class Sentinel(_Group):
    """A master, its replica, and a sentinel that watches them."""

    SERVICE = "jobs"

    def fresh_url(self):
        self.flush()
        return f"sentinel://127.0.0.1:{self._watcher.port}/0"

    def client(self, **options):
        return redis.Sentinel([("127.0.0.1", self._watcher.port)]).master_for(self.SERVICE, **options)

    def flush(self):
        self._wait_for_promotion()
        ask(self.master, "FLUSHALL")

    def fail_over(self):
        """Kill the master once its replica has every write. Returns before the replica has been promoted."""
        self._wait_for_promotion()
        ask(self._replica.start(), "REPLICAOF", "127.0.0.1", self.master.port)
        wait_until(self._replica_is_fit, what="the sentinel to see a replica")
        ask(self.master, "CLIENT", "PAUSE", 60_000, "WRITE")
        written = ask(self.master, "INFO")["master_repl_offset"]
        wait_until(lambda: ask(self._replica, "INFO").get("slave_repl_offset", -1) >= written)
        self.master.kill()
        # Ordered, since a sentinel quick enough to notice by itself would also depose a master that is only slow.
        wait_until(self._order_failover)
        self.master, self._replica = self._replica, self.master

    def _replica_is_fit(self):
        return ask(self._replica, "INFO").get("master_link_status") == "up" and any(
            (seen["port"], seen["flags"], seen.get("master-link-status")) == (self._replica.port, "slave", "ok")
            for seen in ask(self._watcher, "SENTINEL SLAVES", self.SERVICE)
        )

    def _order_failover(self):
        with suppress(redis.ResponseError):  # the last one is still being wound up
            return ask(self._watcher, "SENTINEL", "FAILOVER", self.SERVICE)
        return False

    def _wait_for_promotion(self):
        wait_until(lambda: ask(self._watcher, "SENTINEL MASTER", self.SERVICE)["port"] == self.master.port)

    def _launch(self):
        config = ("--repl-diskless-sync-delay", 0, "--repl-diskless-load", "swapdb", "--hz", 100)
        self.master, self._replica = (self.enter_context(RedisServer(self.folder / name, *config)) for name in "ab")
        ask(self._replica, "REPLICAOF", "127.0.0.1", self.master.port)
        monitor = f"sentinel monitor {self.SERVICE} 127.0.0.1 {self.master.port} 1"
        self._watcher = self.enter_context(_Watcher(self.folder / "sentinel", monitor))
        ask(self._watcher, "SENTINEL", "DEBUG", "INFO-PERIOD", 500, "PING-PERIOD", 500)
