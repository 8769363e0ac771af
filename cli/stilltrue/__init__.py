"""Stilltrue keeps the long-term memories of AI agents true."""
