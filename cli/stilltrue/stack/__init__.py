"""The local stack: every role, and private Postgres and Redis, under one supervisor."""
