"""The state machine of jobs, for any store."""
