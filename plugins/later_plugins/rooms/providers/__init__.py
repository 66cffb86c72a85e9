"""What an API says about its limits, and how a room follows it."""
