"""LLM calls under requests and tokens a minute: ``pip install openai``, then ``python examples/quotas/llm.py``.

The rooms declare twice the tokens that the account really has, and learn the truth from the replies. A "minute" here
lasts three seconds, unless MINUTE says otherwise.
"""

import os

import mocks
from celery import Celery
from openai import OpenAI
from stage import API, BROKER, workers

from later_celery import Batch, BatchResults, WaitingRoom, call, check_quota

MINUTE = float(os.environ.get("MINUTE", "3"))
REQUESTS, TOKENS = 100, 60_000

app = Celery("llm", broker=BROKER)
client = OpenAI(base_url=API, api_key="unused", max_retries=0)
requests = WaitingRoom("llm-requests", times=REQUESTS, period=MINUTE, key="model", provider="openai")
tokens = WaitingRoom(
    "llm-tokens", times=2 * TOKENS, period=MINUTE, key="model", cost="max_tokens", provider="openai:tokens"
)


@app.task
@requests
@tokens
def complete(model: str, prompt: str, max_tokens: int) -> str | None:
    messages = [{"role": "user", "content": prompt}]
    reply = client.chat.completions.with_raw_response.create(model=model, messages=messages, max_tokens=max_tokens)
    return check_quota(reply).parse().choices[0].message.content


def main() -> None:
    with mocks.OpenAI(REQUESTS, TOKENS, MINUTE, latency=MINUTE / 30) as api, workers(app, api.url):
        with Batch() as batch:
            batch.extend(call(complete, "small", f"prompt {n}", max_tokens=500 + n % 5 * 250) for n in range(260))
        status = BatchResults(batch.id).wait(timeout=20 * MINUTE + 60, progress=True)

    offered = TOKENS * (1 + (api.accepted[-1][0] - api.accepted[0][0]) / MINUTE)  # a full bucket, and its refills
    print(f"{sum(charge for _, charge in api.accepted) / offered:.1%} of the token quota was used")
    print(f"{status.succeeded} succeeded, {status.failed} failed, and the API refused {api.refused} calls")


if __name__ == "__main__":
    main()
