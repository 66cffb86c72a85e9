"""LLM calls under requests and tokens a minute: ``python examples/quotas/llm.py``.

A call reserves ``max_tokens``, and settles for what it used. The provider refuses a call whose ``max_tokens`` would not
fit. A "minute" here lasts three seconds, unless MINUTE says otherwise.
"""

import os
import random
from typing import Any

from celery import Celery
from stage import BROKER, Quota, post, stage

from later_celery import Batch, BatchResults, RetryAfter, WaitingRoom, call

MINUTE = float(os.environ.get("MINUTE", "3"))
REQUESTS, TOKENS = 100, 60_000

app = Celery("llm", broker=BROKER)
requests = WaitingRoom("llm-requests", times=REQUESTS, period=MINUTE + 0.1, concurrency=8)
tokens = WaitingRoom("llm-tokens", times=TOKENS, period=MINUTE + 0.1, cost="max_tokens")


@app.task
@requests
@tokens
def complete(prompt: str, max_tokens: int) -> str:
    reply = post(prompt=prompt, max_tokens=max_tokens)
    if reply.status == 429:
        raise RetryAfter(reply.retry_after)
    tokens.settle(reply.body["usage"])
    return reply.body["text"]


def main() -> None:
    request_quota, token_quota = Quota(REQUESTS, MINUTE), Quota(TOKENS, MINUTE)

    def answer(request: Any) -> Any:
        if not (request_quota.has_room_for(1) and token_quota.has_room_for(request["max_tokens"])):
            return None
        usage = random.Random(request["prompt"]).randint(400, 1_600)
        request_quota.spend(1)
        token_quota.spend(usage)
        return {"text": request["prompt"].upper(), "usage": usage}

    with stage(app, answer) as provider:
        with Batch() as batch:
            batch.extend(call(complete, f"prompt {number}", max_tokens=2_000) for number in range(260))
        status = BatchResults(batch.id).wait(timeout=20 * MINUTE + 60, progress=True)

    # Counted over the whole minutes of the backlog, from the first call to the one that follows them.
    first, last = token_quota.spent[0][0], token_quota.spent[-1][0]
    end = first + (last - first) // MINUTE * MINUTE
    following = next(moment for moment, _ in token_quota.spent if moment >= end)
    used = sum(usage for moment, usage in token_quota.spent if moment < following)
    print(f"{used / (TOKENS * (following - first) / MINUTE):.1%} of the token quota was used")
    print(f"{status.succeeded} succeeded, {status.failed} failed, and the API answered 429 {provider.refused} times")


if __name__ == "__main__":
    main()
