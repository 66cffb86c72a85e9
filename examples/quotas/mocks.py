"""Stand-ins for OpenAI and Shopify on loopback, which enforce limits and answer as those APIs do."""

import json
import math
import random
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Answer = tuple[int, dict[str, object], object]
"""A status, headers and a body."""


class Bucket:
    """Holds ``size``, and refills from empty in ``period`` seconds."""

    def __init__(self, size: float, period: float) -> None:
        self.size, self.rate = size, size / period
        self._level, self._time = size, time.monotonic()

    @property
    def level(self) -> float:
        return min(self._level + (time.monotonic() - self._time) * self.rate, self.size)

    def take(self, amount: float) -> None:
        self._level, self._time = min(self.level - amount, self.size), time.monotonic()

    def wait_for(self, amount: float) -> float:
        return max(amount - self.level, 0) / self.rate


class Mock(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.lock, self.refused = f"http://127.0.0.1:{self.server_port}", threading.Lock(), 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, path: str, request: Any) -> Answer:
        raise NotImplementedError


class _Handler(BaseHTTPRequestHandler):
    server: Mock
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        status, headers, body = self.server.answer(self.path, request)
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass


class OpenAI(Mock):
    """Chat completions, under buckets of requests and of tokens. A call is charged its ``max_tokens`` as it arrives.

    ``latency`` is the median in seconds. Unless it ``tells``, no header says anything about limits.
    """

    def __init__(self, requests: int, tokens: int, minute: float, latency: float, tells: bool = True) -> None:
        self.buckets = {"requests": Bucket(requests, minute), "tokens": Bucket(tokens, minute)}
        self.latency, self.tells = latency, tells
        self.accepted: list[tuple[float, int]] = []
        """When each call was let in, and its charge."""
        super().__init__()

    def delay(self, prompt: str) -> float:
        """Log-normal: one call in twenty takes over three times the median."""
        return self.latency * min(random.Random(prompt).lognormvariate(0, 0.7), 6)

    def answer(self, path: str, request: Any) -> Answer:
        prompt, most = request["messages"][0]["content"], request["max_tokens"]
        costs = {"requests": 1, "tokens": most}
        with self.lock:
            wait, meter = max((bucket.wait_for(costs[name]), name) for name, bucket in self.buckets.items())
            if wait:
                self.refused += 1
            else:
                self.accepted.append((time.time(), most))
                for name, bucket in self.buckets.items():
                    bucket.take(costs[name])
            headers = self._headers(wait) if self.tells else {}
        if wait:
            error = {"message": f"Rate limit reached for {meter}.", "type": meter, "code": "rate_limit_exceeded"}
            return 429, headers, {"error": error}
        time.sleep(self.delay(prompt))
        choice = {"index": 0, "finish_reason": "length", "message": {"role": "assistant", "content": prompt.upper()}}
        usage = {"prompt_tokens": 0, "completion_tokens": most, "total_tokens": most}
        return (
            200,
            headers,
            {"object": "chat.completion", "model": request["model"], "choices": [choice], "usage": usage},
        )

    def _headers(self, wait: float) -> dict[str, object]:
        headers: dict[str, object] = {"openai-version": "2020-10-01"}
        for name, bucket in self.buckets.items():
            headers[f"x-ratelimit-limit-{name}"] = bucket.size
            headers[f"x-ratelimit-remaining-{name}"] = int(bucket.level)
            headers[f"x-ratelimit-reset-{name}"] = _duration(bucket.wait_for(bucket.size))
        return headers | ({"retry-after-ms": math.ceil(wait * 1_000), "retry-after": math.ceil(wait)} if wait else {})


def _duration(seconds: float) -> str:
    minutes, rest = divmod(math.ceil(seconds * 1_000), 60_000)
    return f"{minutes}m{rest / 1_000:g}s" if minutes else f"{rest / 1_000:g}s" if rest >= 1_000 else f"{rest}ms"


class Shopify(Mock):
    """The GraphQL Admin API at ``/<shop>/graphql.json``, with a bucket of points for each shop.

    A query needs ``first`` points to be let in, and gets back what it did not use. ``plans`` has the larger buckets.
    """

    def __init__(self, size: int, period: float, plans: dict[str, int]) -> None:
        self.buckets = defaultdict(lambda: Bucket(size, period), {shop: Bucket(plans[shop], period) for shop in plans})
        super().__init__()

    def answer(self, path: str, request: Any) -> Answer:
        asked = request["variables"]["first"]
        found = random.Random(f"{path}{request}").randint(asked // 2, asked)
        with self.lock:
            bucket = self.buckets[path.split("/")[1]]
            throttled = bucket.level < asked
            self.refused += throttled
            bucket.take(0 if throttled else found)
            status = {"maximumAvailable": bucket.size, "currentlyAvailable": int(bucket.level)}
        cost = {"requestedQueryCost": asked, "actualQueryCost": None if throttled else found}
        body = {"extensions": {"cost": cost | {"throttleStatus": status | {"restoreRate": bucket.rate}}}}
        if throttled:
            return 200, {}, body | {"errors": [{"message": "Throttled", "extensions": {"code": "THROTTLED"}}]}
        time.sleep(0.05)
        return 200, {}, body | {"data": {"products": {"nodes": [{"id": number} for number in range(found)]}}}
