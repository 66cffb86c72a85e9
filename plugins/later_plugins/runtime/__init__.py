"""What runs inside a worker: the pump, and a job's arrival, taking and attempt."""
