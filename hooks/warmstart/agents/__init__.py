"""The doors for coding agents: lifecycle hooks and the MCP server."""
