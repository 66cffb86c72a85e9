"""Errors, parsers, settings and the words that every layer shares."""
