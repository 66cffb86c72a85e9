"""The providers that have a name. The first meter of each is its default."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...core.errors import ConfigurationError
from ...core.text import choice, shown, suggest
from .provider import Provider, too_many_requests
from .reply import Reply

# Any HTTP API.


def _policy(reply: Reply) -> tuple[int | None, int | None]:
    """The quota and seconds of the shortest window in the IETF drafts' ``"name";q=100;w=60`` or ``100;w=60``."""
    text = (reply.header("ratelimit-policy", "ratelimit-limit", "x-ratelimit-limit") or "")[:1_000]
    policies = (policy for policy in text.split(",") if not re.search(r'qu=(?!"?requests?\b)', policy))
    pairs = ((re.search(r";\s*w=(\d+)", one), re.search(r"(?:^|;\s*q=)\s*(\d+)", one)) for one in policies)
    found = [(int(quota[1]), int(window[1])) for window, quota in pairs if window and quota]
    return min(found, key=lambda policy: policy[1]) if found else (None, None)


HTTP = Provider(
    remaining=("ratelimit", "ratelimit-remaining", "x-ratelimit-remaining", "x-rate-limit-remaining"),
    reset=("ratelimit", "ratelimit-reset", "x-ratelimit-reset-after", "x-ratelimit-reset", "x-rate-limit-reset"),
    limit=lambda reply: _policy(reply)[0],
    period=lambda reply: _policy(reply)[1],
    refused=lambda reply: too_many_requests(reply) or (reply.status == 503 and "retry-after" in reply.headers),
)

# OpenAI and Anthropic.

_NEVER_PASSES = re.compile("insufficient_quota|credit_balance|spend_limit|usage_limit|^Request too large")


def _llm_refused(reply: Reply) -> bool:
    """Waiting does not mend spent credit, or a request that is larger than the whole limit."""
    if not too_many_requests(reply) or reply.header("x-should-retry") == "false":
        return False
    reasons = [("code",), ("type",), ("message",), ("details", "error_code")]
    return not any(_NEVER_PASSES.search(str(reply.json("error", *path))) for path in reasons)


def _llm_wait(reply: Reply) -> object:
    precise = reply.header("retry-after-ms") or ""
    return f"{precise}ms" if re.fullmatch(r"\d+(\.\d+)?", precise) else reply.header("retry-after")


def _usage(*names: str) -> Callable[[Reply], object]:
    def total(reply: Reply) -> object:
        counts = [count for name in names if (count := reply.json("usage", name)) is not None]
        return sum(counts) if counts else None

    return total


def _openai(meter: str, cost: Callable[[Reply], object] | None = None) -> Provider:
    return Provider(
        limit=f"x-ratelimit-limit-{meter}",
        remaining=f"x-ratelimit-remaining-{meter}",
        reset=f"x-ratelimit-reset-{meter}",
        refills=True,
        cost=cost,
        refused=_llm_refused,
        retry_after=_llm_wait,
        marks=("openai", "x-ratelimit-remaining-requests", "x-ratelimit-remaining-tokens"),
    )


def _anthropic(meter: str, cost: Callable[[Reply], object] | None = None) -> Provider:
    return Provider(
        limit=f"anthropic-ratelimit-{meter}-limit",
        remaining=f"anthropic-ratelimit-{meter}-remaining",
        reset=f"anthropic-ratelimit-{meter}-reset",
        period="1m",
        refills=True,
        rounding=500 if meter.endswith("tokens") else 1,  # they are given to the nearest thousand
        cost=cost,
        refused=_llm_refused,
        retry_after=_llm_wait,
        marks=("anthropic",),
    )


_UNCACHED_INPUT = ("input_tokens", "cache_creation_input_tokens")  # what is read from the cache does not count

# GitHub.


def _graphql_errors(reply: Reply) -> list[dict[str, Any]]:
    errors = reply.json("errors")
    return [error for error in errors if isinstance(error, dict)] if isinstance(errors, list) else []


def _github_spent(reply: Reply) -> bool:
    return reply.header("x-ratelimit-remaining") == "0"


def _github_refused(reply: Reply) -> bool:
    if reply.status == 403:  # which may also be a real refusal of access
        return "retry-after" in reply.headers or _github_spent(reply) or "rate limit" in str(reply.json("message"))
    is_graphql = reply.header("x-ratelimit-resource") in ("graphql", None)
    errors = _graphql_errors(reply) if is_graphql else []
    return too_many_requests(reply) or any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors)


def _github_wait(reply: Reply) -> object:
    return reply.header("retry-after") or (reply.header("x-ratelimit-reset") if _github_spent(reply) else None)


def _github(resource: str, period: str) -> Provider:
    def own(name: str) -> Callable[[Reply], object]:
        return lambda reply: reply.header(name) if reply.header("x-ratelimit-resource") in (resource, None) else None

    return Provider(
        limit=own("x-ratelimit-limit"),
        remaining=own("x-ratelimit-remaining"),
        reset=own("x-ratelimit-reset"),
        period=period,
        refused=_github_refused,
        retry_after=_github_wait,
        backoff="1m",
        marks=("x-github-", "x-ratelimit-resource"),
    )


# Shopify.

_SHOPIFY_LEAK = 20  # seconds in which a REST bucket of any plan empties


def _shopify_calls(reply: Reply) -> dict[str, Any]:
    """The header is what is used over the bucket's size."""
    found = re.findall(r"(?:^|,)\s*(\d+)\s*/\s*(\d+)", (reply.header("x-shopify-shop-api-call-limit") or "")[:1_000])
    used, size = max(((int(used), int(size)) for used, size in found), key=lambda one: one[0] - one[1], default=(0, 0))
    return {"limit": size, "remaining": max(size - used, 0), "period": _SHOPIFY_LEAK} if size else {}


def _shopify_points(reply: Reply) -> dict[str, Any]:
    cost, bucket = reply.json("extensions", "cost"), reply.json("extensions", "cost", "throttleStatus")
    if not bucket:
        return {"cost": reply.json("extensions", "cost", "actualQueryCost")}
    size, left, rate = bucket["maximumAvailable"], bucket["currentlyAvailable"], bucket["restoreRate"]
    wait = max((cost.get("requestedQueryCost") or 0) - left, 0) / rate
    return {"limit": size, "remaining": left, "period": size / rate, "cost": cost.get("actualQueryCost"), "wait": wait}


def _shopify_throttled(reply: Reply) -> bool:
    return any((error.get("extensions") or {}).get("code") == "THROTTLED" for error in _graphql_errors(reply))


def _shopify(read: Callable[[Reply], dict[str, Any]]) -> Provider:
    return Provider(
        limit=lambda reply: read(reply).get("limit"),
        remaining=lambda reply: read(reply).get("remaining"),
        period=lambda reply: read(reply).get("period"),
        refills=True,
        fresh=lambda reply: not _shopify_calls(reply),
        cost=lambda reply: read(reply).get("cost"),
        refused=lambda reply: too_many_requests(reply) or (not _shopify_calls(reply) and _shopify_throttled(reply)),
        retry_after=lambda reply: reply.header("retry-after") or _shopify_points(reply).get("wait"),
        marks=("x-shopify-", "x-shopid"),
    )


# The rest.

_DISCORD = Provider(
    remaining="x-ratelimit-remaining",
    reset=("x-ratelimit-reset-after", "x-ratelimit-reset"),
    # The header is rounded to whole seconds.
    retry_after=lambda reply: reply.json("retry_after") or reply.header("retry-after", "x-ratelimit-reset-after"),
    every_key=lambda reply: (
        reply.header("x-ratelimit-scope") == "global"
        or (reply.header("x-ratelimit-global") or "").lower() == "true"
        or reply.json("global")
    ),
    marks=("discord", "x-ratelimit-bucket", "x-ratelimit-global"),
)

_HUBSPOT_RECHECK = "15m"  # its day ends at midnight in the account's zone, which no reply names


def _hubspot_interval(reply: Reply) -> str | None:
    interval = reply.header("x-hubspot-ratelimit-interval-milliseconds")
    return interval and f"{interval}ms"


def _hubspot_wait(reply: Reply) -> object:
    is_daily = reply.json("policyName") == "DAILY" or reply.header("x-hubspot-ratelimit-daily-remaining") == "0"
    return reply.header("retry-after") or (_HUBSPOT_RECHECK if is_daily else None)


_HUBSPOT = Provider(
    limit="x-hubspot-ratelimit-max",
    remaining="x-hubspot-ratelimit-remaining",
    period=_hubspot_interval,
    retry_after=_hubspot_wait,
    marks=("hubspot", "x-hubspot-"),
)

_STRIPE = Provider(
    # A 429 with no reason is a timeout on an object's lock.
    refused=lambda reply: reply.status in (429, None) and "stripe-rate-limited-reason" in reply.headers,
    marks=("stripe",),
)

PROVIDERS: dict[str, dict[str, Provider]] = {
    "http": {"requests": HTTP},
    "openai": {"requests": _openai("requests"), "tokens": _openai("tokens", _usage("total_tokens"))},
    "anthropic": {
        "requests": _anthropic("requests"),
        "tokens": _anthropic("tokens", _usage(*_UNCACHED_INPUT, "output_tokens")),
        "input-tokens": _anthropic("input-tokens", _usage(*_UNCACHED_INPUT)),
        "output-tokens": _anthropic("output-tokens", _usage("output_tokens")),
    },
    "github": {
        "core": _github("core", "1h"),
        "graphql": _github("graphql", "1h"),
        "search": _github("search", "1m"),
        "code-search": _github("code_search", "1m"),
    },
    "shopify": {
        "either": _shopify(lambda reply: _shopify_calls(reply) or _shopify_points(reply)),
        "rest": _shopify(_shopify_calls),
        "graphql": _shopify(_shopify_points),
    },
    "slack": {"requests": Provider(marks=("slack", "x-slack-"))},
    "discord": {"requests": _DISCORD},
    "hubspot": {
        "requests": _HUBSPOT,
        "daily": replace(
            _HUBSPOT, limit=None, remaining="x-hubspot-ratelimit-daily-remaining", period=_HUBSPOT_RECHECK
        ),
    },
    "stripe": {"requests": _STRIPE},
}


def provider_of(given: object) -> Provider:
    if isinstance(given, Provider):
        return given
    if not isinstance(given, str):
        raise ConfigurationError(f'provider={shown(given)} must be a name such as "openai:tokens", or a Provider(...)')
    name, _, meter = (part.strip() for part in choice(given).partition(":"))
    if name not in PROVIDERS:
        hint = suggest(name, PROVIDERS) or f"; use one of {', '.join(PROVIDERS)}, or a Provider of your own"
        raise ConfigurationError(f"provider={shown(given)} is unknown{hint}")
    meters, meter = PROVIDERS[name], re.sub(r"[_\s]+", "-", meter)
    if meter and meter not in meters:
        hint = suggest(meter, meters) or f"; it has {', '.join(meters)}"
        raise ConfigurationError(f"the provider {name!r} has no meter {shown(meter)}{hint}")
    return meters[meter or next(iter(meters))]


def sender_of(reply: Reply) -> Provider | None:
    """The named provider whose marks it bears."""
    defaults = (next(iter(meters.values())) for meters in PROVIDERS.values())
    return next((provider for provider in defaults if reply.is_marked(provider.marks)), None)
