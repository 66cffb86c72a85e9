"""What ``later doctor`` and ``later db check`` look for."""
