"""The state machine of workflows, for any store."""
