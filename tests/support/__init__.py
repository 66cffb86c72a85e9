"""Servers, processes and waits that the tests share."""
