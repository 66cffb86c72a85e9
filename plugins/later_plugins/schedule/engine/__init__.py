"""The state machine of schedule, for any store."""
