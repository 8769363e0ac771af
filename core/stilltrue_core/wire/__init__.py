"""The bodies of the HTTP interface, shared by the API and the client."""
