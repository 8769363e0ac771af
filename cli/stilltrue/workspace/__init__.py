"""The repository on this machine: what it is called, what changed, and what a path means."""
