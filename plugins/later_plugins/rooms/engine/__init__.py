"""The state machine of rooms, for any store."""
