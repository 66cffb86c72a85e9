"""The job record: its states, its lease and its way out to the broker."""
