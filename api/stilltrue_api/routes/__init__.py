"""HTTP routes. Each parses, calls one operation, and returns."""
