"""Finds what missing and unreadable records have left wrong in a store, and mends it while workers run."""
