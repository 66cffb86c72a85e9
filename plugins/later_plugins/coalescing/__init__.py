"""Many jobs in one call of their task's body."""
