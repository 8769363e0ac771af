"""The MCP server through which agents use their memory."""
