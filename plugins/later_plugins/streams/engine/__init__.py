"""The state machine of streams, for any store."""
