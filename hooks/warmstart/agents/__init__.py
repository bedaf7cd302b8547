"""Serve coding agents: answer their lifecycle hooks, and run the MCP server."""
