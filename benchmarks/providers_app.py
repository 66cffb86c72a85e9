"""One call to an LLM, kept within its limits in the way that the environment names."""

import json
import os
import random
import time

import limits
import openai
from celery import Celery, signals

from .notes import note

URL, SETUP = os.environ["BENCH_URL"], json.loads(os.environ["BENCH_SETUP"])
MINUTE, REQUESTS, TOKENS = SETUP["minute"], SETUP["requests"], SETUP["tokens"]
app = Celery("providers", broker=URL)
client = openai.OpenAI(base_url=SETUP["api"], api_key="unused", max_retries=SETUP.get("sdk_retries", 0))
create = client.chat.completions.with_raw_response.create
backing_off = {
    "autoretry_for": (openai.RateLimitError,),
    "retry_backoff": True,
    "retry_backoff_max": MINUTE // 2,
    "max_retries": None,
}


def ask(prompt, max_tokens):
    return create(model="small", messages=[{"role": "user", "content": prompt}], max_tokens=max_tokens)


@signals.task_success.connect
def _succeeded(**_):
    note("ended", 1)


@signals.task_failure.connect
def _failed(**_):
    note("ended", 0)


if SETUP["way"] == "rooms":
    from later_celery import WaitingRoom, check_quota

    @app.task(name="complete")
    @WaitingRoom("requests", times=REQUESTS, period=MINUTE, provider="openai")
    @WaitingRoom(
        "tokens", times=TOKENS, period=MINUTE, cost="max_tokens", provider="openai:tokens", adaptive=SETUP["silent"]
    )
    def complete(prompt, max_tokens):
        check_quota(ask(prompt, max_tokens))

elif SETUP["way"] == "limits":
    STEP = 250  # its log has an entry for each unit of cost, and every max_tokens is a multiple of this
    limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.storage_from_string(URL))
    windows = {
        "tokens": limits.RateLimitItemPerSecond(TOKENS // STEP, MINUTE),
        "requests": limits.RateLimitItemPerSecond(REQUESTS, MINUTE),
    }

    @app.task(name="complete", bind=True, **backing_off)
    def complete(self, prompt, max_tokens):
        for name, cost in (("tokens", max_tokens // STEP), ("requests", 1)):
            if not limiter.hit(windows[name], name, cost=cost):
                wait = limiter.get_window_stats(windows[name], name).reset_time - time.time()
                raise self.retry(countdown=max(wait, 0) + random.uniform(0, MINUTE / 20))
        ask(prompt, max_tokens)

else:

    @app.task(name="complete", **(backing_off if SETUP["way"] == "autoretry" else {}))
    def complete(prompt, max_tokens):
        ask(prompt, max_tokens)
