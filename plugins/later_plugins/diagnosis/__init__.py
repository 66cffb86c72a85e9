"""What is wrong with a running fleet, as data for the command and the dashboard."""
