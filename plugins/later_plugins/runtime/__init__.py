"""What runs inside a worker: the pump, and the three moments of a job."""
