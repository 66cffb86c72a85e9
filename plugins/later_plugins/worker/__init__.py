"""The plain-Python host, whose broker is the store itself, and the worker behind ``later run``."""
