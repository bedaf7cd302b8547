"""Putting fields and decisions into a file, in its own style."""
