"""Checks of the store itself: its server or file, its settings and its format."""
