"""Rules that hold the claims of instruction files, such as AGENTS.md, against a tree."""
