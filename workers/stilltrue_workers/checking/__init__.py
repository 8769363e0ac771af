"""Checking memories against code: look, ask, decide, write."""
