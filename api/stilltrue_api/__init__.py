"""The HTTP API and the review console. It validates, stores and enqueues; it never scores."""
