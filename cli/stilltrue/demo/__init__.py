"""`stilltrue demo`: notes on one release of httpx, checked against a later one."""
