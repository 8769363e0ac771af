"""The review console: pages rendered on the server, over the operations of the HTTP API."""
