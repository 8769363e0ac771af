"""Checking the instruction files of a folder, with no server."""
