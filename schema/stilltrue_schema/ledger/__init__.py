"""The job ledger. A job commits with the change that caused it, and runs under a lease."""
