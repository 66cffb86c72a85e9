"""How much of an upgrade one step does, on either store."""

from __future__ import annotations

from collections.abc import Callable, Mapping

PAGE = 200
"""The most records in one step."""
PAGE_BYTES = 1024 * 1024
"""A step ends with the record that takes it past this."""
NEAREST = 1_000
"""How many of the nearest timers are searched for the lease of a running job."""
Names = Mapping[str, str]
"""Brokers' new names, by their old ones."""
Page = Callable[[Names], set[str]]
"""One step over some jobs or drafts, which gives the brokers' names that it found. It may be made again."""
