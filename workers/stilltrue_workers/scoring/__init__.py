"""Asking the scorer: the cache, the budget, and the gate that all workers share."""
