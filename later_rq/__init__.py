"""later-plugins for RQ."""
