"""Amounts and spans of time, as a person would say them."""

from __future__ import annotations

from .durations import SECOND, describe


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(milliseconds: float) -> str:
    """To the second, in two units at most."""
    return " ".join(describe(max(round(milliseconds / SECOND), 0) * SECOND).split()[:2])


def relative(time: float, now: int) -> str:
    if abs(time - now) <= SECOND / 2:
        return "now"
    return f"in {span(time - now)}" if time > now else f"{span(now - time)} ago"


def clipped(text: str, width: int = 80) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
