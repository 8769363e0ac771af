"""The Celery app, its beat schedule and its tasks."""
