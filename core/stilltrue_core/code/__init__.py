"""Anchors, footprints and evidence: what happened to the code that a memory is about."""
