"""Serving calls, as workers and schedulers both do."""
