"""The state machine of batches, for any store."""
