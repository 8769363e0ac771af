"""Evaluations and benchmarks. Run one with `python -m eval.NAME`."""
