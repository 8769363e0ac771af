"""Judges of whether a memory holds, and of how two memories relate."""
