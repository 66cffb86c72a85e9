"""later-plugins for Celery."""
