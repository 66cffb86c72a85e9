"""Coalesced calls on Redis."""
