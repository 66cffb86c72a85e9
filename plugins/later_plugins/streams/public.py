"""The public names of this feature."""

__all__: list[str] = []
