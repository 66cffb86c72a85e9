"""Alerts: what someone on call should hear of. A step raises them, and a pump delivers each once."""
