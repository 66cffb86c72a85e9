"""Batches: jobs whose results are collected, and whose end runs callbacks."""
