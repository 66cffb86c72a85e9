"""Values that the repairs of both stores share."""

BACKLOG_SAMPLE = 500
"""The cost of a long line is judged from so many of its first jobs."""
