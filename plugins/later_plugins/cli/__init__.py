"""The ``later`` command. Each subcommand is the ``command`` of its own module, listed in ``main``."""
