"""The rules, which do no I/O, and the scorers and embedders, which do."""
